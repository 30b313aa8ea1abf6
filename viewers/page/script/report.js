// The heading, the diagnosis and the efficiency figures.
import { FAINT_INK, button, byId, make, meter, setText } from './dom.js';
import { humanShare, humanTime, plural } from './format.js';
import { data, timingAt } from './run.js';
import { WAITING } from './slice.js';
import { change, view, viewFragment } from './view.js';

const FINDING_LANES_MAX = 32;
const EFFICIENCY_GOOD = 0.8;
const EFFICIENCY_ROWS = [
	['parallel', 'The share of the time that is useful: load balance times communication'],
	['   load balance', 'The mean useful time over the largest'],
	['   communication', 'The largest useful time over the run time: serialization times transfer'],
	['      serialization', 'What waiting for each other would leave on an ideal network'],
	['      transfer', 'The run time on an ideal network over the real one'],
];

/** The lanes of each finding's culprits, unless that is all of them. */
const CULPRITS = data.report.findings.map(finding => {
	const { nodes } = timingAt(0), blamed = new Set();
	for (const [first, last = first] of finding.nodes.split(',').map(range => range.split('-').map(parseFloat)))
		for (let node = first; node <= last; node++)
			blamed.add(node);
	const lanes = [...nodes.keys()].filter(lane => blamed.has(nodes[lane]));
	return lanes.length < nodes.length ? lanes : [];
});

export const culpritLanes = () => view.timing ? [] : CULPRITS[view.finding - 1] ?? [];

/** A step of its own in the browser's history.
 * @param {number} index */
function showFinding(index) {
	const { whole } = timingAt(0), finding = data.report.findings[index], culprits = CULPRITS[index];
	const { from, until } = finding.until > finding.from ? finding : whole;
	const few = culprits.length && culprits[culprits.length - 1] - culprits[0] < FINDING_LANES_MAX / 2;
	const { lane, lanes } = few ? { lane: culprits[0] - FINDING_LANES_MAX / 2, lanes: FINDING_LANES_MAX } : whole;
	history.replaceState(null, '', viewFragment());
	change({ timing: 0, from, until, lane, lanes, at: from, finding: index + 1, pick: null, find: '' });
	history.pushState(null, '', viewFragment());
	byId('stage').scrollIntoView({ block: 'nearest' });
	byId('plot').focus({ preventScroll: true });
}

/** @param {Finding} finding @param {number} index */
function findingButton({ headline, detail, advice, outlook }, index) {
	const element = button(make('b', `${index + 1}. ${headline}`), () => showFinding(index));
	element.className = 'finding';
	element.title = 'Show it on the timeline';
	element.append(make('span', detail), make('span', `${advice && `Try: ${advice}`} ${outlook}`));
	return element;
}

/** @param {number | null} figure @param {number} index */
function efficiencyRow(figure, index) {
	const [name, meaning] = EFFICIENCY_ROWS[index], low = figure !== null && figure < EFFICIENCY_GOOD;
	const row = make('tr', make('td', name), meter(figure ?? 0, low ? data.states[WAITING].colour : FAINT_INK),
		make('td', make(low ? 'b' : 'span', figure === null ? '-' : humanShare(figure))));
	row.title = meaning;
	return row;
}

export function markFinding() {
	document.querySelectorAll('.finding').forEach((element, index) =>
		element.setAttribute('aria-current', String(index + 1 === view.finding)));
}

export function startReport() {
	const { damage, failure, preface, findings, notes, efficiency } = data.report;
	const { nodes, whole, end, events } = timingAt(0);
	setText('title', data.program || 'A run');
	document.title = `${data.program || 'A run'} - aimsfs`;
	const facts = [plural(new Set(nodes).size, 'node'), humanTime(end - whole.from), plural(events, 'event')];
	setText('extent', [...facts, data.view].filter(Boolean).join(', '));
	const warnings = [damage, failure, ...preface].filter(Boolean);
	byId('diagnosis').append(...warnings.map(text => make('p', make('b', text))), ...findings.map(findingButton),
		...notes.map(text => make('p', text)));
	byId('efficiency').append(...efficiency.map(efficiencyRow));
}
