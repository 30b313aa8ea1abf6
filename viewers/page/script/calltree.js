// The call tree's tab: the flame graph, the same as a table that unfolds, and the chosen path with its source.
import { move } from './address.js';
import { card } from './details.js';
import { bringIntoSight, button, make, refill } from './dom.js';
import { showFlame } from './flame.js';
import { withoutNamespaces } from './format.js';
import { data } from './run.js';
import { hasSource, pathBlock, sourceBlock } from './source.js';
import { looks } from './states.js';
import { countFigure, makeTable, meter, moreRows, percentFigure, tableRow, timeFigure } from './tables.js';
import { branchOfPath, branches, lineageOf, namesTo } from './tree.js';
import { change, view } from './view.js';

/** A path starts unfolded if one below it has this share of the root's time. */
const UNFOLDED_SHARE = 0.05;
const INDENTS_MAX = 16;

/** What the reader has folded or unfolded.
 * @type {Map<Branch, boolean>} */
const unfoldings = new Map();

/** @param {Branch} branch */
function isUnfolded(branch) {
	const root = branches[view.root], leadsToChosen = lineageOf(branches[view.branch]).slice(0, -1).includes(branch);
	return unfoldings.get(branch) ??
		(branch === root || leadsToChosen || branch.children[0]?.inclusive >= UNFOLDED_SHARE * root.inclusive);
}

/** @param {Branch} branch */
function branchCell(branch) {
	const toggle = button(isUnfolded(branch) ? '▾' : '▸', () => {
		unfoldings.set(branch, !isUnfolded(branch));
		showCallTree();
	}, 'button.link.toggle');
	toggle.dataset.key = `toggle ${branch.index}`;
	toggle.setAttribute('aria-expanded', String(isUnfolded(branch)));
	toggle.setAttribute('aria-label', `What ${branch.name} calls`);
	const name = button(withoutNamespaces(branch.name) || '-', () => {
		change({ branch: branch.index });
		bringIntoSight('branch');
	}, 'button.link');
	name.title = branch.name;
	name.dataset.key = String(branch.index);
	name.setAttribute('aria-pressed', String(branch.index === view.branch && branch.index > 0));
	const cell = make('span.twig', branch.children.length ? toggle : make('span.toggle'), name);
	cell.style.setProperty('--depth', String(Math.min(INDENTS_MAX, branch.depth - branches[view.root].depth)));
	return cell;
}

/** @param {Branch} branch @returns {HTMLElement[]} */
function branchRows(branch) {
	const { inclusive, exclusive, calls, state, depth, children } = branch;
	return [tableRow(branchCell(branch), meter([inclusive / branches[view.root].inclusive, looks[state].colour]),
		timeFigure(inclusive), percentFigure(inclusive, branches[0].inclusive), timeFigure(exclusive),
		countFigure(calls < 0 || !depth ? null : calls)), ...isUnfolded(branch) ? children.flatMap(branchRows) : []];
}

/** @param {Branch} branch */
function describeBranch(branch) {
	const { name, site, calls, inclusive, exclusive } = branch;
	const showOnTimeline = () => {
		move({ tab: 'timeline', find: name, pick: null });
		bringIntoSight('run', 'start');
	};
	return [...card(name, [
		['time', make('span', timeFigure(inclusive),
			`, ${percentFigure(inclusive, branches[0].inclusive)} of the run`)],
		['self', timeFigure(exclusive)],
		['calls', calls >= 0 && countFigure(calls)],
		[calls < 0 ? 'busiest line' : 'site', (calls >= 0 || hasSource(site)) && site],
	]), make('p.actions', button('Show on the timeline', showOnTimeline),
		view.root !== branch.index && button('Zoom to it', () => move({ root: branch.index }))),
	sourceBlock(site), pathBlock(namesTo(branch))];
}

export function showCallTree() {
	showFlame();
	refill('branches', [makeTable(['path', '', 'time', 'share', 'self', 'calls'], branchRows(branches[view.root])),
		moreRows(data.report.pathsLeftOut, 'tally/calltree')]);
	refill('branch', view.branch ? describeBranch(branches[view.branch]) : [make('p.faint',
		'Click a box to zoom in, and one above it to zoom out. The strip then shows when that routine runs.')]);
}

/** Goes to a path in the tree, if that has it.
 * @param {string[]} names from the outermost */
export function treeButton(names) {
	const branch = branchOfPath(names);
	return !!branch && button('Show in the call tree', () => {
		unfoldings.clear();
		move({ tab: 'tree', root: 0, branch: branch.index });
		bringIntoSight('run', 'start');
	});
}
