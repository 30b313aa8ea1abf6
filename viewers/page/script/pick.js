// Finds the item under the mouse, or that a pointer names; and goes from one to the next.
import { stretchAt } from './computing.js';
import { arrowOf, boxOf, isFolded, laneAtY, laneEdges, plot, regionStrip, timeAtX } from './geometry.js';
import { UNFINISHED_WIDTH } from './labels.js';
import { hasLane, itemAt, itemsWithin, touches } from './slice.js';
import { drawn, messagesInView } from './traffic.js';
import { change, currentSlice, reveal, view } from './view.js';

const REACH = 3; // pixels

/** @param {Item} message @param {number} x @param {number} y */
function distanceTo(message, x, y) {
	const [x1, y1, x2, y2] = arrowOf(message), [dx, dy] = [x2 - x1, y2 - y1];
	const along = Math.max(0, Math.min(1, ((x - x1) * dx + (y - y1) * dy) / (dx * dx + dy * dy || 1)));
	return Math.hypot(x1 + along * dx - x, y1 + along * dy - y);
}

/** @param {Item} item @param {number} x @param {number} y @param {number} least its size */
function isInBox(item, x, y, least) {
	const [left, top, width, height] = boxOf(item, least);
	return x >= left && x <= left + width && y >= top && y <= top + height;
}

/** @param {Item[]} spans @param {number} time */
const innermostAt = (spans, time) => spans.filter(span => span.start <= time && time < span.end).at(-1);

/** @param {Track} track @param {number} time @param {boolean} low whether the mouse is at the lane's foot */
function eventNear(track, time, low) {
	const reach = REACH * (view.until - view.from) / plot.width;
	/** @param {Item[]} items */
	const nearest = items => itemsWithin(items, time - reach, time + reach)
		.sort((a, b) => Math.abs(a.start - time) - Math.abs(b.start - time))[0];
	const inside = itemAt(track.calls, time) && innermostAt(track.spans, time);
	return (low && nearest(track.moments)) || inside || nearest(track.calls) || nearest(track.moments) ||
		itemAt(track.waits, time) || innermostAt(track.regions, time) || stretchAt(track, time);
}

/** @param {Slice} slice @param {number} x @param {number} y @returns {Item | undefined} */
export function itemUnder(slice, x, y) {
	const lane = laneAtY(y), track = slice.tracks.get(lane), unfinished = track?.unfinished;
	if (unfinished && touches(unfinished, view) && isInBox(unfinished, x, y, UNFINISHED_WIDTH + REACH))
		return unfinished;
	const [arrow] = drawn.arrows.filter(message => distanceTo(message, x, y) <= REACH)
		.sort((a, b) => distanceTo(a, x, y) - distanceTo(b, x, y));
	const marked = drawn.rare.find(wait => isInBox(wait, x, y, 4 + 2 * REACH)) ?? arrow;
	if (marked || !track || isFolded(lane))
		return marked;
	const [top, bottom] = laneEdges(lane);
	if (regionStrip(track) && y - top < regionStrip(track) + 3)
		return innermostAt(track.regions, timeAtX(x));
	return eventNear(track, timeAtX(x), bottom - y < 9);
}

/** Computing is named by a moment within it, since a slice may lack its start.
 * @param {Item} item @returns {Pointer} */
export function pointerTo({ kind, lane, start, other, depth }) {
	return { kind, lane, time: kind === 'computing' ? Math.max(start, view.from) : start,
		other: kind === 'message' ? other : depth };
}

/** A `send` or `recv` stands for the call that it is part of, if it has one.
 * @param {Slice} slice @param {Pointer | null} pointer @returns {Item | undefined} */
export function itemNamed(slice, pointer) {
	if (!pointer)
		return undefined;
	const { kind, lane, time, other } = pointer, track = slice.tracks.get(lane);
	if (kind === 'computing')
		return track && stretchAt(track, time);
	/** @param {Item} item */
	const isIt = item =>
		item.start === time && item.kind === kind && item.lane === lane && pointerTo(item).other === other;
	return itemsWithin(track?.calls ?? [], time, time).find(call => call.parts.some(isIt)) ??
		[slice.messages, slice.waits, track?.spans ?? [], track?.moments ?? [], track?.samples ?? []]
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

/** @param {Item | undefined} item */
function select(item) {
	if (!item)
		return;
	reveal(touches(item, view) ? Math.max(item.start, view.from) : item.start,
		hasLane(view, item.lane) ? item.lane : item.other);
	change({ pick: pointerTo(item) });
}

/** Among the window's, from the one that is selected or else from the moment.
 * @param {1 | -1} direction */
export function selectMessage(direction) {
	const slice = currentSlice(), all = messagesInView(slice), picked = itemNamed(slice, view.pick);
	const place = picked ? all.indexOf(picked) : -1, before = all.filter(({ start }) => start < view.at).length;
	select(all.at((place >= 0 ? place + direction : before - Number(direction < 0)) % all.length));
}

/** The next call or stretch of computing on the selection's lane; without a selection, that at the moment.
 * @param {1 | -1} direction */
export function selectAlong(direction) {
	const slice = currentSlice(), picked = itemNamed(slice, view.pick);
	const track = slice.tracks.get(picked?.lane ?? view.lane);
	if (!track)
		return;
	const time = !picked ? Math.max(Math.round(view.at), track.start) : direction > 0 ? picked.end : picked.start - 1;
	const neighbour = picked?.kind === 'call' ? track.calls[track.calls.indexOf(picked) + direction] : undefined;
	const adjoins = picked && neighbour && touches(neighbour, { from: picked.start, until: picked.end });
	const stretch = stretchAt(track, time), fresh = stretch?.start !== picked?.start || picked?.kind !== 'computing';
	select(adjoins ? neighbour : itemAt(track.calls, time) ?? (fresh ? stretch : undefined) ??
		itemsWithin(track.calls, time, time + 1).find(call => call !== picked));
}
