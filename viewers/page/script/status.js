// The lines around the timeline: what the page knows of the window, how to get more, and what the figures are of.
import { move } from './address.js';
import { isCoarse } from './bands.js';
import { button, byId, inputById, make, refill, setText } from './dom.js';
import { humanCount, humanTime, seconds } from './format.js';
import { data, timingAt, traceFolder, wantsDetail } from './run.js';
import { COMPUTING, UNFINISHED, WAITING, legendKey, looks } from './states.js';
import { isWholeRun, isWiderThanView } from './totals.js';
import { drawn } from './traffic.js';
import { change, folderOf, lanesName, nodesName, pageCommand, timing, view } from './view.js';

/** @param {Slice} slice */
function describeDetail(slice) {
	if (!slice.grid)
		return view.arrows && drawn.arrows.length < drawn.messages ?
			`Every event; ${drawn.arrows.length} of ${humanCount(drawn.messages)} messages are drawn.` : 'Every event.';
	const summary = isCoarse(slice) ? 'A summary: stripes are states whose order it does not know.' :
		'A summary, with some of the messages.';
	if (!traceFolder && isWholeRun(view))
		return `${summary} Zoom in for the command that makes the page of a window.`;
	if (!traceFolder)
		return `${summary} For single calls, run this on your trace:`;
	return `${summary} ${wantsDetail(timing(), view) ? 'Loading detail…' : 'Zoom in for more.'}`;
}

/** @param {Slice} slice */
export function showStatus(slice) {
	setText('path', traceFolder + folderOf(view) || './');
	setText('detail', describeDetail(slice));
	setText('command', pageCommand(folderOf(view), 'window.html'));
	byId('command').hidden = !slice.grid || traceFolder !== '' || isWholeRun(view);
	inputById('arrows').checked = view.arrows;
	inputById('critical').checked = view.path;
	inputById('unfolded').checked = view.unfolded;
	if (inputById('find').value !== view.find)
		inputById('find').value = view.find;
}

/** @param {Scope} scope */
export function showScope(scope) {
	const { from, until, row, rows } = scope, { nodes } = timing(), isWider = isWiderThanView(scope);
	const who = rows < nodes.length ? nodesName(nodes[row], nodes[row + rows - 1]) : `all ${data.noun}s`;
	const isAll = isWholeRun({ ...scope, rows: nodes.length }) && !data.lastWindow && !data.view;
	const when = isAll ? 'The whole run' : `${seconds(from)} s to ${seconds(until)} s`;
	refill('scope', [isWider && make('b', 'A wider window, the nearest that the summary knows exactly: '),
		`${when} (${humanTime(until - from)}) of ${who}, as in the folder `,
		make('code', folderOf(scope) || './'), ' ', isWider && button('Go to it', () => move(scope), 'button.link')]);
}

/** The part of a close-up that has every event.
 * @param {Closeup} closeup @returns {Scope | undefined} */
export function scopeInFull({ from, until, slices }) {
	const slice = slices.find(({ grid }) => !grid), { rowOfLane } = timingAt(0);
	return slice && {
		from: Math.max(from, slice.from), until: Math.min(until, slice.until), row: rowOfLane[slice.lane],
		rows: rowOfLane[slice.lane + slice.lanes - 1] + 1 - rowOfLane[slice.lane],
	};
}

/** @param {Closeup} closeup */
function closeupButton(closeup) {
	const { about, number, from, until } = closeup, scope = scopeInFull(closeup), { nodes, firstLanes } = timingAt(0);
	if (!scope)
		return false;
	const { row, rows } = scope, isShort = scope.until - scope.from < until - from;
	const what = about === 'end' ? 'the end' : `${isShort ? 'the start of ' : ''}${about} ${humanCount(number)}`;
	const who = rows < nodes.length ? `, ${lanesName(firstLanes[row], firstLanes[row + rows] - firstLanes[row])}` : '';
	return button(what + who, () => move({ ...scope, timing: 0, at: scope.from, pick: null }));
}

/** Whether any time of the run is spent in it.
 * @param {number} state */
function occurs(state) {
	const { closeups, whole: { grid, tracks } } = timingAt(0);
	if (grid)
		return grid.planes[state].length > 0 || state === UNFINISHED && closeups[0]?.about === 'end';
	return state === COMPUTING || [...tracks.values()].some(({ calls, waits, unfinished }) =>
		state === WAITING && waits.length || state === UNFINISHED && unfinished ||
		calls.some(call => call.state === state));
}

export function startStatus() {
	const { closeups, whole, nodes } = timingAt(0), buttons = closeups.map(closeupButton).filter(Boolean);
	refill('legend', looks.filter((_, state) => occurs(state)).map(legendKey));
	refill('closeups', buttons.length ? [make('span.faint', 'Held in full:'), ...buttons] : []);
	byId('unfolding').hidden = whole.lanes === nodes.length;
	byId('arrows').addEventListener('change', () => change({ arrows: inputById('arrows').checked }));
	byId('critical').addEventListener('change', () => change({ path: inputById('critical').checked }));
	byId('unfolded').addEventListener('change', () => change({ unfolded: inputById('unfolded').checked }));
}
