// The run at one moment: what each node does, what it has not yet received, and what is in flight.
import { groupSize } from './format.js';
import { COMPUTING, STATES, WAITING, cellAt, hasLane, itemAt, placeAfter } from './slice.js';
import { view } from './view.js';

const SEATS_MAX = 4096;

/** A seat is a lane, or a few; its state is -1 if none of them lives.
 * @typedef {{lane: number, lanes: number, state: number, queue: number}} Seat */
/** @typedef {{seats: Seat[], seatOf: (lane: number) => number, flights: Item[]}} Moment */

/** @param {Track | undefined} track @param {number} time */
function stateAt(track, time) {
	if (!track || time < track.start || time > track.end)
		return -1;
	return itemAt(track.waits, time) ? WAITING : itemAt(track.calls, time)?.state ?? COMPUTING;
}

/** @param {Slice} slice @param {Seat} seat */
function mainState(slice, seat) {
	const { grid } = slice, shares = Array.from({ length: STATES }, (_, state) =>
		grid?.planes[state][cellAt(slice, grid, seat.lane, view.at)] ?? 0);
	for (let lane = seat.lane; !grid && lane < seat.lane + seat.lanes; lane++) {
		const state = stateAt(slice.tracks.get(lane), view.at);
		if (state >= 0)
			shares[state]++;
	}
	const most = Math.max(...shares);
	return most ? shares.lastIndexOf(most) : -1;
}

/** @param {Slice} slice @returns {Moment} */
export function momentOf(slice) {
	const { grid } = slice, perSeat = grid?.perRow ?? groupSize(view.lanes, SEATS_MAX);
	const first = grid ? view.lane - (view.lane - slice.lane) % perSeat : view.lane;
	const seats = Array.from({ length: Math.ceil((view.lane + view.lanes - first) / perSeat) }, (_, i) => {
		const lane = first + i * perSeat;
		const seat = { lane, lanes: Math.min(perSeat, slice.lane + slice.lanes - lane), state: -1, queue: 0 };
		seat.state = grid || perSeat > 1 ? mainState(slice, seat) : stateAt(slice.tracks.get(lane), view.at);
		seat.queue = grid?.queues[cellAt(slice, grid, lane, view.at)] ?? 0;
		return seat;
	});
	/** @param {number} lane */
	const seatOf = lane => Math.floor((lane - first) / perSeat);
	const unreceived = slice.messages.slice(0, placeAfter(slice.messages, view.at))
		.filter(message => (message.open || view.at < message.end) && hasLane(view, message.other));
	for (const message of grid ? [] : unreceived)
		seats[seatOf(message.other)].queue++;
	return { seats, seatOf, flights: unreceived.filter(message => hasLane(view, message.lane)) };
}

/** The next moment at which anything changes, or the edge of the slice.
 * @param {Slice} slice @param {1 | -1} direction */
export function nextChange(slice, direction) {
	if (slice.grid)
		return view.at + direction * Math.max(1, (slice.until - slice.from) / slice.grid.columns);
	let nearest = direction > 0 ? slice.until : slice.from;
	/** @param {number} time */
	const consider = time => {
		if ((time - view.at) * direction > 0 && (nearest - time) * direction > 0)
			nearest = time;
	};
	for (const [lane, track] of slice.tracks)
		for (const items of hasLane(view, lane) ? [track.spans, track.waits, track.moments] : [])
			for (const { start, end } of items) {
				consider(start);
				consider(end);
			}
	return nearest === view.at ? nearest + direction : nearest;
}
