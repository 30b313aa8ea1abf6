// The run at one moment: what each node does, what it has not yet received, and what is in flight.
import { isFolded } from './geometry.js';
import { cellAt, hasLane, itemAt, placeAfter } from './slice.js';
import { COMPUTING, FULL_SHARE, UNFINISHED, WAITING } from './states.js';
import { timing, view } from './view.js';

/** @param {Track | undefined} track @param {number} time */
function stateAt(track, time) {
	if (!track || time < track.start || time > track.end)
		return -1;
	if (track.unfinished && time >= track.unfinished.start)
		return UNFINISHED;
	return itemAt(track.waits, time) ? WAITING : itemAt(track.calls, time)?.state ?? COMPUTING;
}

/** A summary knows no single moment, but only the shares of the states in a cell.
 * @param {Slice} slice @param {Grid} grid @returns {Moment} */
function blurredMoment(slice, grid) {
	const first = view.lane - (view.lane - slice.lane) % grid.perRow;
	const seats = Array.from({ length: Math.ceil((view.lane + view.lanes - first) / grid.perRow) }, (_, i) => {
		const lane = first + i * grid.perRow, cell = cellAt(slice, grid, lane, view.at);
		const shares = grid.planes.map(plane => (plane[cell] ?? 0) / FULL_SHARE);
		return { lane, lanes: Math.min(grid.perRow, slice.lane + slice.lanes - lane), state: -1, queue: 0, shares };
	});
	return { seats, seatOf: () => 0, flights: [] };
}

/** A node whose threads are folded has one seat, with the state of the first.
 * @param {Slice} slice @returns {Moment} */
export function momentOf(slice) {
	if (slice.grid)
		return blurredMoment(slice, slice.grid);
	const seats = Array.from({ length: view.lanes }, (_, i) => view.lane + i).filter(lane => !isFolded(lane))
		.map(lane => ({ lane, lanes: 1, state: stateAt(slice.tracks.get(lane), view.at), queue: 0, shares: null }));
	/** @param {number} lane */
	const seatOf = lane => view.unfolded ? lane - view.lane : timing().rowOfLane[lane] - view.row;
	const unreceived = slice.messages.slice(0, placeAfter(slice.messages, view.at))
		.filter(message => (message.open || view.at < message.end) && hasLane(view, message.other));
	for (const message of unreceived)
		seats[seatOf(message.other)].queue++;
	return { seats, seatOf, flights: unreceived.filter(message => hasLane(view, message.lane)) };
}

/** The next moment at which anything changes, or the edge of the slice.
 * @param {Slice} slice @param {1 | -1} direction */
export function nextChange(slice, direction) {
	if (slice.grid)
		return view.at + direction * Math.ceil((slice.until - slice.from) / slice.grid.columns);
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
