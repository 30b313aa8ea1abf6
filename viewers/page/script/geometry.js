// Where times and lanes lie on the timeline, in CSS pixels.
import { byId } from './dom.js';
import { clamp } from './format.js';
import { timing, view } from './view.js';

export const plot = { left: 52, top: 24, width: 1, height: 1 };

/** The height is that of the whole run's lanes, so that the page stands still while one zooms. */
export function measurePlot() {
	plot.width = Math.max(1, byId('plot').clientWidth - plot.left);
	plot.height = clamp(56 * timing().whole.lanes, 224, 384);
	byId('plot').style.height = `${plot.top + plot.height}px`;
}

/** @param {number} time */
export const xOf = time => plot.left + (time - view.from) / (view.until - view.from) * plot.width;

/** @param {number} x */
export const timeAtX = x => view.from + (x - plot.left) / plot.width * (view.until - view.from);

export const laneHeight = () => plot.height / Math.max(1, view.lanes);

/** The lane's top; add a half for its middle.
 * @param {number} lane */
export const yOf = lane => plot.top + (lane - view.lane) * laneHeight();

/** With a fraction.
 * @param {number} y */
export const laneAtY = y => view.lane + (y - plot.top) / laneHeight();

/** The strip above a lane's states where its regions are named; 0 if lanes are too low, or there are no regions.
 * @param {Slice} slice */
export function regionStrip(slice) {
	if (laneHeight() < 40)
		return 0;
	return [...slice.tracks.values()].some(track => track.regions.length) ? 16 : 0;
}

/** Cuts a message's line to the window, since a canvas draws badly far outside itself.
 * @param {Item} message @returns {[number, number, number, number]} */
export function arrowOf(message) {
	const [x1, y1, x2, y2] = [xOf(message.start), yOf(message.lane + 0.5), xOf(message.end), yOf(message.other + 0.5)];
	const [left, right] = [x1, x2].map(x => clamp(x, plot.left - 20, plot.left + plot.width + 20));
	const slope = x1 === x2 ? 0 : (y2 - y1) / (x2 - x1);
	return [left, y1 + (left - x1) * slope, right, y2 + (right - x2) * slope];
}
