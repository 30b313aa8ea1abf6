// What is being looked at. A row is a node, and a lane one of its threads.
import { clamp, humanMoment, seconds, shellWord } from './format.js';
import { bestSlice, data, timingAt } from './run.js';

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4, 10];
const RING_NODES_MAX = 24;
const SHORTEST_WINDOW = 10;

/** @param {number} index of a timing @returns {View} */
export function firstView(index) {
	const { whole: { from, until, lane, lanes }, nodes } = timingAt(index);
	return {
		timing: index, from, until, row: 0, rows: nodes.length, lane, lanes, at: from, find: '', pick: null, finding: 0,
		layout: nodes.length > RING_NODES_MAX ? 'grid' : 'ring', speed: 1, arrows: true, path: true, unfolded: false,
		tab: 'timeline', root: 0, branch: 0,
	};
}

export const view = firstView(0);
export const timing = () => timingAt(view.timing);
export const currentSlice = () => bestSlice(timing(), view);

/** Each change of the view is announced here, as "change". */
export const viewEvents = new EventTarget();

/** Whatever is asked for, the view stays within the run. Its lanes follow its rows.
 * @param {Partial<View>} changes */
export function change(changes) {
	Object.assign(view, changes);
	const { whole, nodes, firstLanes } = timing();
	const shortest = Math.max(SHORTEST_WINDOW, whole.until * Number.EPSILON * 1024);
	const length = Math.min(whole.until - whole.from, Math.max(shortest, Math.round(view.until - view.from)));
	view.from = clamp(Math.round(view.from), whole.from, whole.until - length);
	view.until = Math.min(whole.until, view.from + length);
	view.rows = Math.min(nodes.length, Math.max(1, Math.round(view.rows)));
	view.row = clamp(Math.round(view.row), 0, nodes.length - view.rows);
	view.lane = firstLanes[view.row];
	view.lanes = firstLanes[view.row + view.rows] - view.lane;
	view.at = clamp(view.at, view.from, view.until);
	viewEvents.dispatchEvent(new Event('change'));
}

/** @param {number} factor below 1 to zoom in @param {number} pivot the moment that stays in its place */
export function zoomTime(factor, pivot) {
	if (factor >= 1 || view.until - view.from > SHORTEST_WINDOW)
		change({ from: pivot + (view.from - pivot) * factor, until: pivot + (view.until - pivot) * factor });
}

/** @param {number} factor @param {number} pivot the row that stays in its place, with a fraction */
export function zoomRows(factor, pivot) {
	const rows = Math.max(1, (factor < 1 ? Math.floor : Math.ceil)(view.rows * factor));
	change({ row: pivot + (view.row - pivot) * rows / view.rows, rows });
}

/** @param {number} time @param {number} rows */
export function pan(time, rows) {
	change({ from: view.from + time, until: view.until + time, row: view.row + rows });
}

export function showWholeRun() {
	const { from, until, row, rows } = firstView(view.timing);
	change({ from, until, row, rows });
}

/** Pans no more than it takes to have a place well in sight, and moves the moment there.
 * @param {number} time @param {number} lane */
export function reveal(time, lane = view.lane) {
	const row = timing().rowOfLane[lane] ?? 0;
	pan(time < view.from || time > view.until ? time - (view.from + view.until) / 2 : 0,
		row < view.row || row >= view.row + view.rows ? row - view.row - Math.floor(view.rows / 2) : 0);
	change({ at: time, unfolded: view.unfolded || lane > timing().firstLanes[row] });
}

/** The moment that has the same share of another timing's run, whose length differs.
 * @param {number} time @param {number} index */
export function timeIn(time, index) {
	const [old, { whole }] = [timing().whole, timingAt(index)];
	return whole.from + (time - old.from) / (old.until - old.from) * (whole.until - whole.from);
}

/** @param {number} index */
export function switchTiming(index) {
	const [from, until, at] = [view.from, view.until, view.at].map(time => timeIn(time, index));
	if (index !== view.timing)
		change({ timing: index, from, until, at, pick: null });
}

/** "3", or "3.1" for a further thread.
 * @param {number} lane */
export function laneNumber(lane) {
	const { nodes, rowOfLane, threads } = timing();
	return `${nodes[rowOfLane[lane]]}${threads[lane] ? `.${threads[lane]}` : ''}`;
}

/** "rank 3", or "rank 3, thread 1".
 * @param {number} lane */
export function laneName(lane) {
	return `${data.noun} ${laneNumber(lane).replace('.', ', thread ')}`;
}

/** "rank 3" or "ranks 8-15".
 * @param {number} first @param {number} last their numbers */
export const nodesName = (first, last) => last > first ? `${data.noun}s ${first}-${last}` : `${data.noun} ${first}`;

/** @param {number} lane @param {number} lanes */
export function lanesName(lane, lanes) {
	const { nodes, rowOfLane } = timing();
	return lanes > 1 ? nodesName(nodes[rowOfLane[lane]], nodes[rowOfLane[lane + lanes - 1]]) : laneName(lane);
}

/** A moment, as finely as the window shows it.
 * @param {number} time */
export const momentName = time => humanMoment(time, (view.until - view.from) / 1000, view.until);

/** The folder of a part of the run, from the trace's own. One that reaches the end is open there, so that it holds
 * the last events.
 * @param {Scope} scope */
export function folderOf({ from, until, row, rows }) {
	const { whole, folder, nodes } = timing(), [first, last] = [nodes[row], nodes[row + rows - 1]];
	const isCut = from > whole.from || until < whole.until || (data.lastWindow !== '' && !folder);
	return data.view + folder + (isCut ? `time/${seconds(from)}-${until < whole.until ? seconds(until) : ''}/` : '') +
		(rows < nodes.length ? `only/${first}${last > first ? `-${last}` : ''}/` : '');
}

/** The command that makes the page of a folder.
 * @param {string} folder @param {string} file */
export const pageCommand = (folder, file) => `aimsfs cat trace.aims ${shellWord(`${folder}view/index.html`)} >${file}`;
