// The run's name and size, its efficiency, and what to know before all else.
import { make, refill, sentence, setText } from './dom.js';
import { humanShare, humanTime, plural } from './format.js';
import { data, timingAt } from './run.js';

const EFFICIENCY_GOOD = 0.8;
const EFFICIENCIES = [
	['efficiency', 'The share of the time that is useful: load balance times communication'],
	['load balance', 'The mean useful time over the largest'],
	['communication', 'The largest useful time over the run time: serialization times transfer'],
	['serialization', 'What waiting for each other would leave on an ideal network'],
	['transfer', 'The run time on an ideal network over the real one'],
];

/** @param {number | null} share @param {number} index */
function efficiencyTile(share, index) {
	const [name, meaning] = EFFICIENCIES[index], isLow = share !== null && share < EFFICIENCY_GOOD;
	const tile = make('div', make(isLow ? 'b.low' : 'b', share === null ? '-' : humanShare(share)), ' ', name);
	tile.title = meaning;
	return tile;
}

export function startHeading() {
	const { program, noun, damage, failure, lastWindow, report } = data, { nodes, whole, end, events } = timingAt(0);
	setText('title', program || 'A run');
	document.title = `${program || 'A run'} - aimsfs`;
	const facts = [plural(nodes.length, noun), whole.lanes > nodes.length && plural(whole.lanes, 'thread'),
		humanTime(end - whole.from), plural(events, 'event'), data.view];
	setText('extent', facts.filter(Boolean).join(', '));
	const gaps = lastWindow &&
		`The recording passed its limit, so this page is of its last window, time/${lastWindow}. ` +
		'The call tree, threads, files and memory are of the whole run.';
	const warnings = [damage, failure, gaps, ...report.preface];
	refill('warnings', warnings.map(text => text && make('p', ...sentence(text))));
	refill('efficiency', report.efficiency.map(efficiencyTile));
}
