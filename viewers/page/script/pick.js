// Finds the item under the mouse, or that a pointer names, and follows messages.
import { arrowOf, laneAtY, plot, regionStrip, timeAtX, yOf } from './geometry.js';
import { hasLane, itemAt, itemsWithin } from './slice.js';
import { boxOf, drawn } from './timeline.js';
import { change, reveal, view } from './view.js';

const REACH = 3; // pixels

/** @param {Item} message @param {number} x @param {number} y */
function distanceTo(message, x, y) {
	const [x1, y1, x2, y2] = arrowOf(message), [dx, dy] = [x2 - x1, y2 - y1];
	const along = Math.max(0, Math.min(1, ((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy || 1)));
	return Math.hypot(x1 + along * dx - x, y1 + along * dy - y);
}

/** @param {Item} item @param {number} x @param {number} y */
function isInBox(item, x, y) {
	const [left, top, width, height] = boxOf(item, 4 + 2 * REACH);
	return x >= left && x <= left + width && y >= top && y <= top + height;
}

/** @param {Item[]} spans @param {number} time */
export const innermostAt = (spans, time) => spans.filter(span => span.start <= time && time < span.end).at(-1);

/** @param {Track} track @param {number} time @param {boolean} low whether the mouse is at the lane's foot */
function eventNear(track, time, low) {
	const reach = REACH * (view.until - view.from) / plot.width;
	/** @param {Item[]} items */
	const nearest = items => itemsWithin(items, time - reach, time + reach)
		.sort((a, b) => Math.abs(a.start - time) - Math.abs(b.start - time))[0];
	const inside = itemAt(track.calls, time) && innermostAt(track.spans, time);
	return (low && nearest(track.moments)) || inside || nearest(track.calls) || nearest(track.moments) ||
		itemAt(track.waits, time) || innermostAt(track.regions, time);
}

/** @param {Slice} slice @param {number} x @param {number} y @returns {Item | undefined} */
export function itemUnder(slice, x, y) {
	const lane = Math.floor(laneAtY(y)), track = slice.tracks.get(lane);
	const [arrow] = drawn.arrows.filter(message => distanceTo(message, x, y) <= REACH)
		.sort((a, b) => distanceTo(a, x, y) - distanceTo(b, x, y));
	const marked = drawn.rare.find(wait => isInBox(wait, x, y)) ?? arrow;
	if (marked || !track || !hasLane(view, lane))
		return marked;
	if (y - yOf(lane) < regionStrip(slice) + 3 && regionStrip(slice))
		return innermostAt(track.regions, timeAtX(x));
	return eventNear(track, timeAtX(x), yOf(lane + 1) - y < 9);
}

/** @param {Item} item @returns {Pointer} */
export function pointerTo({ kind, lane, start, other, depth }) {
	return { kind, lane, time: start, other: kind === 'message' ? other : depth };
}

/** A `send` or `recv` stands for the call that it is part of, if it has one.
 * @param {Slice} slice @param {Pointer | null} pointer @returns {Item | undefined} */
export function itemNamed(slice, pointer) {
	if (!pointer)
		return undefined;
	const { kind, lane, time, other } = pointer, track = slice.tracks.get(lane);
	/** @param {Item} item */
	const isIt = item =>
		item.start === time && item.kind === kind && item.lane === lane && pointerTo(item).other === other;
	return itemsWithin(track?.calls ?? [], time, time).find(call => call.parts.some(isIt)) ??
		[slice.messages, slice.waits, track?.spans ?? [], track?.moments ?? []]
			.map(items => items.find(isIt)).find(Boolean);
}

/** @typedef {{message: Item, end: 'send' | 'recv'}} Lead a message, and the end of it to go to */

/** Where an item leads: a message to both its ends, and an event to the other end of each of its messages.
 * @param {Slice} slice @param {Item} item @returns {Lead[]} */
export function leadsOf(slice, item) {
	/** @param {string} kind */
	const timesOf = kind => new Set([item, ...item.parts].filter(part => part.kind === kind).map(part => part.start));
	const [sent, received] = [timesOf('send'), timesOf('recv')];
	/** @type {Lead[]} */
	const leads = [];
	for (const message of slice.messages) {
		if (!message.open && (message === item || (message.lane === item.lane && sent.has(message.start))))
			leads.push({ message, end: 'recv' });
		if (message === item || (!message.open && message.other === item.lane && received.has(message.end)))
			leads.push({ message, end: 'send' });
	}
	return leads;
}

/** @param {Lead} lead */
export function follow({ message, end }) {
	const [lane, time] = end === 'send' ? [message.lane, message.start] : [message.other, message.end];
	change({ pick: { kind: end, lane, time, other: 0 } });
	reveal(time, lane);
}
