// Draws what runs between the lanes: messages, the critical path, and rare long waits.
import { lanesPerBand } from './bands.js';
import { arrowOf, boxOf, extentOf, laneMiddle, plot, xOf } from './geometry.js';
import { hasLane, itemsWithin, touches } from './slice.js';
import { WAITING, looks } from './states.js';
import { DARK_INK } from './theme.js';
import { view } from './view.js';

const ARROWS_MAX = 250;
const JOINED_LEGS_MAX = 150;
const RARE_FACTOR = 4;
const RARE_PART = 16;
const RARE_MAX = 16;

/** What the last drawing showed. */
export const drawn = { arrows: /** @type {Item[]} */ ([]), rare: /** @type {Item[]} */ ([]), messages: 0 };

/** @param {CanvasRenderingContext2D} pen @param {Item[]} messages */
export function strokeArrows(pen, messages) {
	for (const message of messages) {
		const [x1, y1, x2, y2] = arrowOf(message), length = Math.hypot(x2 - x1, y2 - y1) || 1;
		const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length], head = Math.min(7, length / 2);
		pen.beginPath();
		pen.moveTo(x1, y1);
		pen.lineTo(x2, y2);
		pen.moveTo(x2 - head * (dx - 0.4 * dy), y2 - head * (dy + 0.4 * dx));
		pen.lineTo(x2, y2);
		pen.lineTo(x2 - head * (dx + 0.4 * dy), y2 - head * (dy - 0.4 * dx));
		pen.stroke();
	}
}

/** @param {Slice} slice */
export const messagesInView = slice => slice.messages.filter(message =>
	touches(message, view) && (hasLane(view, message.lane) || hasLane(view, message.other)));

/** Too many are thinned out to the longest of each run of them.
 * @param {CanvasRenderingContext2D} pen @param {Slice} slice */
export function drawMessages(pen, slice) {
	const all = messagesInView(slice).filter(message => !message.open);
	const run = all.length > ARROWS_MAX ? Math.ceil(2 * all.length / ARROWS_MAX) : 1;
	drawn.messages = all.length;
	drawn.arrows = [];
	for (let first = 0; view.arrows && first < all.length; first += run)
		drawn.arrows.push(all.slice(first, first + run).reduce((a, b) => b.time > a.time ? b : a));
	pen.strokeStyle = `${DARK_INK}${run > 1 || slice.grid || view.find ? '48' : 'c0'}`;
	strokeArrows(pen, drawn.arrows);
}

/** A path that changes lanes all the time is drawn without its crossings, which would hide the states.
 * @param {CanvasRenderingContext2D} pen @param {Slice} slice */
export function drawCriticalPath(pen, slice) {
	const legs = itemsWithin(slice.legs, view.from, view.until);
	let reached = -1;
	pen.fillStyle = DARK_INK;
	legs.forEach((leg, i) => {
		const [left, width] = extentOf(leg), y = Math.round(laneMiddle(leg.lane));
		if (Math.round(left + width) > reached)
			pen.fillRect(Math.round(left), y - 1, Math.round(left + width) - Math.round(left), 2);
		reached = Math.round(left + width);
		if (i && legs.length <= JOINED_LEGS_MAX)
			pen.fillRect(Math.round(left) - 1, y, 2, Math.round(laneMiddle(legs[i - 1].lane)) - y);
	});
}

/** The least length of a rare wait, by the rule in survey.c.
 * @param {Item[]} waits */
function rareLength(waits) {
	const pixel = (view.until - view.from) / plot.width, areas = new Float64Array(64);
	let least = (view.until - view.from) / 1e6, room = view.lanes * plot.width / RARE_PART;
	for (const { start, end, time } of waits) {
		const shown = Math.min(end, view.until) - Math.max(start, view.from);
		areas[Math.floor(Math.log2(time))] += Math.max(1, shown / pixel);
		least = Math.max(least, time / RARE_FACTOR);
	}
	for (let octave = areas.length - 1; octave >= 0; octave--) {
		room -= areas[octave];
		if (room < 0)
			return Math.max(least, RARE_FACTOR * 2 ** (octave + 1));
	}
	return least;
}

/** The rare long waits that binning would thin out. A summary lists only rare ones.
 * @param {Slice} slice */
function rareWaits(slice) {
	const waits = slice.waits.filter(wait => touches(wait, view) && hasLane(view, wait.lane));
	const least = slice.grid ? 0 : rareLength(waits);
	const byColumn = /** @type {Map<number, Item>} */ (new Map());
	for (const wait of waits.filter(each => each.time >= least)) {
		const column = Math.floor(xOf(wait.start + wait.time / 2));
		if (wait.time > (byColumn.get(column)?.time ?? 0))
			byColumn.set(column, wait);
	}
	const longest = [...byColumn.values()].sort((a, b) => b.time - a.time);
	return longest.filter(wait => wait.time >= RARE_FACTOR * (longest[RARE_MAX]?.time ?? 0) &&
		(extentOf(wait)[1] < 2 || lanesPerBand(slice) > 1));
}

/** @param {CanvasRenderingContext2D} pen @param {Slice} slice */
export function drawRareWaits(pen, slice) {
	pen.strokeStyle = DARK_INK;
	pen.fillStyle = looks[WAITING].colour;
	drawn.rare = rareWaits(slice);
	for (const wait of drawn.rare) {
		const [x, y, width, height] = boxOf(wait, 4);
		pen.fillRect(x, y, width, height);
		pen.strokeRect(x - 2.5, y - 2.5, width + 5, height + 5);
	}
}
