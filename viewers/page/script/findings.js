// What the page opens on: the findings, each with its routine, its source and its gain.
import { move } from './address.js';
import { treeButton } from './calltree.js';
import { bringIntoSight, button, byId, make, refill, sentence } from './dom.js';
import { predictionBlock } from './prediction.js';
import { data, timingAt } from './run.js';
import { hasSource, linesBetween, pathBlock, sourceBlock } from './source.js';
import { timeFigure } from './tables.js';
import { tabLink } from './tabs.js';
import { branchOfPath, namesTo } from './tree.js';
import { firstView, view } from './view.js';

const FINDINGS_IN_FULL = 3;
const FINDING_ROWS_MAX = 32;
const LINES_AROUND = 3;

/** The causes that lie in computing. The site of such a finding is only the call that follows it. */
const WORK_CAUSES = new Set(['imbalance', 'wandering-imbalance', 'moving-imbalance', 'thread-imbalance',
	'serial-section', 'serialized', 'slow-stage', 'idle-top', 'costly-merge', 'uneven-split', 'hot-routine',
	'system-time', 'drift', 'slow-steps', 'warm-up']);

/** Those whose routine computes, but not on its way to their site. */
const ROUTINE_CAUSES = new Set(['memory-growth', 'died', 'stuck', 'stopped']);

/** The causes that a tab tells more about. */
const CAUSES_OF_TABS = {
	threads: ['thread-imbalance', 'serial-section', 'lock-contention', 'small-regions', 'shared-core'],
	files: ['frequent-sync', 'metadata-storm', 'shared-file', 'small-io', 'serial-io', 'slow-io'],
	memory: ['memory-growth'],
};

/** The rows of each finding's culprits, unless that is all of them. */
const CULPRITS = data.report.findings.map(finding => {
	const { nodes } = timingAt(0), ranges = finding.nodes.split(',').map(range => range.split('-').map(parseFloat));
	const rows = [...nodes.keys()].filter(row =>
		ranges.some(([first, last = first]) => nodes[row] >= first && nodes[row] <= last));
	return rows.length < nodes.length ? rows : [];
});

export const culpritLanes = () => CULPRITS[view.finding - 1]?.map(row => timingAt(0).firstLanes[row]) ?? [];

/** @param {Finding} finding @returns {Period} */
function periodOf({ from, until, fatal }) {
	const { whole, closeups } = timingAt(0);
	if (until > from)
		return { from: Math.max(from, whole.from), until: Math.min(until, whole.until) };
	return fatal && closeups[0]?.about === 'end' ? closeups[0] : whole;
}

/** @param {number} index */
function showFinding(index) {
	const { from, until } = periodOf(data.report.findings[index]), culprits = CULPRITS[index];
	const few = culprits.length && culprits[culprits.length - 1] - culprits[0] < FINDING_ROWS_MAX / 2;
	const { row, rows } = few ? { row: culprits[0] - FINDING_ROWS_MAX / 2, rows: FINDING_ROWS_MAX } : firstView(0);
	move({ tab: 'timeline', timing: 0, from, until, row, rows, at: from, finding: index + 1, pick: null, find: '' });
	bringIntoSight('run', 'start');
	requestAnimationFrame(() => byId('plot').focus({ preventScroll: true }));
}

/** @param {string} title @param {Child[]} where @param {Child} block */
const placeFigure = (title, where, block) =>
	make('figure.place', make('figcaption', make('b', title), ' ', ...where), block);

/** @param {string} routine */
function callersBlock(routine) {
	const branch = branchOfPath([routine]);
	return !!branch && pathBlock(namesTo(branch));
}

/** Where it is in the source or, without that, in the call tree.
 * @param {Finding} finding */
export function findingPlace({ cause, routine, site, hottest, after }) {
	/** @param {string} text */
	const code = text => make('code', text);
	const isInRoutine = WORK_CAUSES.has(cause) || ROUTINE_CAUSES.has(cause) || !site && hasSource(hottest);
	if (routine && isInRoutine && (hottest || after || !hasSource(site)))
		return placeFigure('The work:', [code(routine), ...hasSource(hottest) ? [' at ', code(hottest)] : []],
			sourceBlock(hottest, undefined, LINES_AROUND) || callersBlock(routine));
	if (after && WORK_CAUSES.has(cause))
		return placeFigure('The work:', ['after the call at ', code(after), ', before that at ', code(site)],
			sourceBlock(site, linesBetween(after, site), LINES_AROUND));
	return !!(site || routine) && placeFigure('Where:', [routine && code(routine), routine && site && ' at ',
		site && code(site)], sourceBlock(site, undefined, LINES_AROUND) || callersBlock(routine));
}

/** @param {Finding} finding */
export const findingGain = ({ outlook }) => outlook !== '' && make('p', make('b.gain', 'Gain:'), ' ', outlook);

/** @param {Prediction} prediction @param {HTMLElement} article that it opens in */
function predictionButton(prediction, article) {
	const element = button('Compare with the prediction', () => {
		const shown = article.querySelector('.prediction');
		shown?.remove();
		element.setAttribute('aria-expanded', String(!shown));
		if (!shown)
			article.appendChild(predictionBlock(prediction)).scrollIntoView({ block: 'nearest' });
	});
	element.setAttribute('aria-expanded', 'false');
	return element;
}

/** @param {Finding} finding @param {number} index @param {HTMLElement} article */
function findingActions({ cause, routine, prediction }, index, article) {
	return make('p.actions', button('Show on the timeline', () => showFinding(index)),
		prediction && predictionButton(prediction, article), routine && treeButton([routine]),
		...Object.entries(CAUSES_OF_TABS).map(([tab, causes]) => causes.includes(cause) && tabLink(tab)));
}

/** @param {Finding} finding @param {number} index */
function findingCard(finding, index) {
	const { headline, detail, advice, gain, fatal } = finding;
	const article = make(fatal ? 'article.fatal' : 'article');
	const heading = button(`${index + 1}. ${headline}`, () => showFinding(index), 'button.finding');
	heading.title = 'Show it on the timeline';
	const words = make('div', detail && make('p', detail),
		advice && make('p', make('b', 'Try:'), ' ', ...sentence(advice)), findingGain(finding),
		findingActions(finding, index, article));
	article.append(make('h3', heading, gain > 0 && make('span.badge', timeFigure(gain), ' to gain')),
		make('div.halves', words, findingPlace(finding)));
	return article;
}

export function markFinding() {
	document.querySelectorAll('.finding').forEach((element, index) =>
		element.setAttribute('aria-current', String(index + 1 === view.finding)));
}

/** @param {string} title @param {HTMLElement[]} content */
const disclosure = (title, content) => content.length > 0 && make('details', make('summary', title), ...content);

export function startFindings() {
	const { findings, notes } = data.report, cards = findings.map(findingCard);
	const remarks = notes.map(text => make('p', text)), later = cards.slice(FINDINGS_IN_FULL);
	refill('diagnosis', cards.length ? [...cards.slice(0, FINDINGS_IN_FULL),
		disclosure(`Smaller findings (${later.length})`, later), disclosure('More about this run', remarks)] :
		[remarks.length > 0 && make('article.healthy', ...remarks)]);
}
