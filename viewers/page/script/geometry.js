// Where times and lanes lie on the timeline, in CSS pixels.
import { byId } from './dom.js';
import { clamp } from './format.js';
import { timing, view } from './view.js';

/** The part of a folded row that its first thread has. The others share the rest. */
const FIRST_THREAD_SHARE = 0.7;

export const plot = { left: 52, top: 24, width: 1, height: 1 };

/** The height is that of the whole run's rows, so that the page stands still while one zooms. */
export function measurePlot() {
	const { nodes, whole } = timing();
	plot.width = Math.max(1, byId('plot').clientWidth - plot.left);
	plot.height = clamp(56 * (whole.lanes > nodes.length ? 2 : 1) * nodes.length, 168, 352);
	byId('plot').style.height = `${plot.top + plot.height}px`;
}

/** @param {number} time */
export const xOf = time => plot.left + (time - view.from) / (view.until - view.from) * plot.width;

/** @param {number} x */
export const timeAtX = x => view.from + (x - plot.left) / plot.width * (view.until - view.from);

export const rowHeight = () => plot.height / Math.max(1, view.rows);

/** @param {number} row with a fraction */
export const yOfRow = row => plot.top + (row - view.row) * rowHeight();

/** With a fraction.
 * @param {number} y */
export const rowAtY = y => view.row + (y - plot.top) / rowHeight();

/** The row with a fraction, if its threads have equal parts of it.
 * @param {number} lane */
export function placeOfLane(lane) {
	const { rowOfLane, firstLanes, nodes } = timing(), row = rowOfLane[lane];
	return row === undefined ? nodes.length : row + (lane - firstLanes[row]) / (firstLanes[row + 1] - firstLanes[row]);
}

/** Whether it is a further thread that shares a strip with the others of its node.
 * @param {number} lane */
export const isFolded = lane => !view.unfolded && lane > timing().firstLanes[timing().rowOfLane[lane]];

/** Its top and its bottom.
 * @param {number} lane */
export function laneEdges(lane) {
	const row = timing().rowOfLane[lane];
	if (isFolded(lane))
		return [yOfRow(row + FIRST_THREAD_SHARE), yOfRow(row + 1)];
	return [yOfRow(placeOfLane(lane)), yOfRow(isFolded(lane + 1) ? row + FIRST_THREAD_SHARE : placeOfLane(lane + 1))];
}

/** @param {number} lane */
export function laneMiddle(lane) {
	const [top, bottom] = laneEdges(lane);
	return (top + bottom) / 2;
}

/** The first one there; -1 outside the rows.
 * @param {number} y */
export function laneAtY(y) {
	const row = Math.floor(rowAtY(y)), { firstLanes } = timing();
	if (row < view.row || row >= view.row + view.rows)
		return -1;
	let lane = firstLanes[row];
	while (lane + 1 < firstLanes[row + 1] && laneEdges(lane)[1] <= y)
		lane++;
	return lane;
}

/** The strip above a lane's states where its regions are named; 0 if the lane is too low, or has no regions.
 * @param {Track | undefined} track */
export function regionStrip(track) {
	if (!track?.regions.length || isFolded(track.lane))
		return 0;
	const [top, bottom] = laneEdges(track.lane);
	return bottom - top < 40 ? 0 : 16;
}

/** The part of a span that is in the window: its left edge and its width.
 * @param {{start: number, end: number}} span */
export function extentOf({ start, end }) {
	const [left, right] = [start, end].map(time => clamp(xOf(time), plot.left, plot.left + plot.width));
	return [left, right - left];
}

/** The item's box, within the plot and with at least `least` pixels each way.
 * @param {Item} item @param {number} least @returns {[number, number, number, number]} */
export function boxOf(item, least) {
	const [left, width] = extentOf(item), [top, bottom] = laneEdges(item.lane);
	const across = Math.max(least, width), down = Math.max(least, bottom - top - 4);
	return [clamp(left + (width - across) / 2, plot.left, plot.left + plot.width - across), (top + bottom - down) / 2,
		across, down];
}

/** Cuts a message's line to the window, since a canvas draws badly far outside itself.
 * @param {Item} message @returns {[number, number, number, number]} */
export function arrowOf(message) {
	const [x1, x2] = [message.start, message.end].map(xOf), [y1, y2] = [message.lane, message.other].map(laneMiddle);
	const [left, right] = [x1, x2].map(x => clamp(x, plot.left - 20, plot.left + plot.width + 20));
	const slope = x1 === x2 ? 0 : (y2 - y1) / (x2 - x1);
	return [left, y1 + (left - x1) * slope, right, y2 + (right - x2) * slope];
}
