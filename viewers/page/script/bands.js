// Paints the lanes' states pixel by pixel, so that the cost follows the screen and no short call is lost.
import { groupSize } from './format.js';
import { data } from './run.js';
import { COMPUTING, FULL_SHARE, STATES, WAITING, itemsWithin } from './slice.js';
import { view } from './view.js';

const ROWS_MAX = 128;
const STACKED_HEIGHT_MIN = 8;
const WASHES = 16;

/** @param {string} colour as #rrggbb */
const channelsOf = colour => [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));

/** @type {(under: number[], over: number[], share: number) => number[]} */
const mixed = (under, over, share) => under.map((channel, i) => channel + (over[i] - channel) * share);

/** For each state, its pixel under each wash of waiting.
 * @param {number} paleness */
function makeInks(paleness) {
	const colours = data.states.map(({ colour }) => mixed(channelsOf(colour), [255, 255, 255], paleness));
	const bytes = colours.flatMap(colour => Array.from({ length: WASHES + 1 },
		(_, wash) => [...mixed(colour, colours[WAITING], wash / WASHES), 255]).flat());
	return new Uint32Array(Uint8ClampedArray.from(bytes).buffer);
}

const INKS = makeInks(0);
const PALE_INKS = makeInks(0.78);

/** One row's share of each state in each column. It is kept as steps, which painting adds up. */
class Band {
	/** @param {number} width */
	constructor(width) {
		this.width = width;
		this.scale = width / (view.until - view.from);
		this.shares = Array.from({ length: STATES }, () => new Float64Array(width + 2));
		this.used = new Uint8Array(STATES);
		/** The columns that hold something that is being looked for. */
		this.lit = new Uint8Array(width);
		/** Room for painting. */
		this.sums = new Float64Array(width);
		this.leads = new Float64Array(width);
		this.leaders = new Uint8Array(width);
	}

	/** @param {number} time */
	columnOf(time) {
		return Math.max(0, Math.min(this.width, (time - view.from) * this.scale));
	}

	/** From `time` on, the state has `more`.
	 * @param {number} state @param {number} time @param {number} more */
	step(state, time, more) {
		const x = this.columnOf(time), column = x | 0, later = more * (x - column);
		this.shares[state][column] += more - later;
		this.shares[state][column + 1] += later;
		this.used[state] = 1;
	}

	/** @param {{start: number, end: number}} span @param {number} share
	 * @param {number} from a state, or -1 @param {number} to */
	move({ start, end }, share, from, to) {
		this.step(to, start, share);
		this.step(to, end, -share);
		if (from < 0)
			return;
		this.step(from, start, -share);
		this.step(from, end, share);
	}

	/** A step for each cell. Their shares are noisy, so asking which have changed would cost more than it saves.
	 * @param {number} state @param {Uint8Array} cells
	 * @param {number} left the first one's place @param {number} pitch the width of each */
	addShares(state, cells, left, pitch) {
		const steps = this.shares[state];
		let any = 0;
		for (let i = 0, latest = 0; i < cells.length; latest = cells[i++]) {
			const x = i ? left + i * pitch : 0, column = x | 0;
			const more = (cells[i] - latest) * (1 / FULL_SHARE), later = more * (x - column);
			steps[column] += more - later;
			steps[column + 1] += later;
			any |= cells[i];
		}
		this.used[state] = any;
	}

	/** At least two columns.
	 * @param {number} start @param {number} end */
	light(start, end) {
		if (end >= view.from && start <= view.until)
			this.lit.fill(1, Math.min(this.columnOf(start), this.width - 2), this.columnOf(end) + 2);
	}

	/** The states that have any share, waiting first. */
	states() {
		return [...this.used.keys()].filter(state => this.used[state]).reverse();
	}

	clear() {
		this.shares.forEach((shares, state) => this.used[state] && shares.fill(0));
		this.used.fill(0);
		this.lit.fill(0);
	}
}

/** @param {Band} band @param {Track} track @param {number} share @param {(item: Item) => boolean} isWanted */
function addTrack(band, track, share, isWanted) {
	band.move(track, share, -1, COMPUTING);
	for (const call of itemsWithin(track.calls, view.from, view.until))
		if (call.time > 0)
			band.move(call, share * call.time / (call.end - call.start), COMPUTING, call.state);
	for (const wait of itemsWithin(track.waits, view.from, view.until))
		band.move(wait, share, wait.state, WAITING);
	for (const items of view.find ? [track.spans, track.moments, track.waits] : [])
		for (const item of items)
			if (isWanted(item))
				band.light(item.start, item.end);
}

/** @param {Band} band @param {Slice} slice @param {Grid} grid @param {number} row */
function addCells(band, slice, { columns, planes }, row) {
	const step = (slice.until - slice.from) / columns;
	const first = Math.floor((view.from - slice.from) / step);
	const end = Math.min(columns, Math.ceil((view.until - slice.from) / step));
	const left = (slice.from + first * step - view.from) * band.scale;
	planes.forEach((plane, state) =>
		band.addShares(state, plane.subarray(row * columns + first, row * columns + end), left, step * band.scale));
}

/** @param {Band} band @param {Uint32Array} pixels the row's own, from the top */
function paintStacks(band, pixels) {
	const { width, shares, lit, sums } = band, states = band.states(), height = pixels.length / width;
	const pales = view.find !== '', painted = new Int32Array(width);
	sums.fill(0);
	for (const state of states) {
		const steps = shares[state], [ink, pale] = [INKS, PALE_INKS].map(inks => inks[state * (WASHES + 1)]);
		for (let x = 0, level = 0; x < width; x++) {
			level += steps[x];
			sums[x] += level;
			for (const top = Math.min(height, (sums[x] * height + 0.5) | 0); painted[x] < top;)
				pixels[(height - ++painted[x]) * width + x] = pales && !lit[x] ? pale : ink;
		}
	}
}

/** Counts a state in the band's sums, and makes it the leader of the columns where it has most so far.
 * @param {Band} band @param {number} state */
function addRival({ width, shares, sums, leads, leaders }, state) {
	const steps = shares[state];
	for (let x = 0, level = 0; x < width; x++) {
		level += steps[x];
		sums[x] += level;
		if (level > leads[x]) {
			leads[x] = level;
			leaders[x] = state;
		}
	}
}

/** A row too thin for a stack has its main state's colour, under a wash of waiting.
 * @param {Band} band @param {Uint32Array} pixels */
function paintWashes(band, pixels) {
	const { width, shares, lit, sums, leads, leaders } = band, waiting = shares[WAITING], pales = view.find !== '';
	sums.fill(0);
	leads.fill(0);
	leaders.fill(COMPUTING);
	band.states().forEach(state => state !== WAITING && addRival(band, state));
	for (let x = 0, level = 0; x < width; x++) {
		level += waiting[x];
		const sum = sums[x] + level;
		if (sum > 1e-3) {
			const wash = Math.min(WASHES, (WASHES * level / sum + 0.5) | 0);
			pixels[x] = (pales && !lit[x] ? PALE_INKS : INKS)[leaders[x] * (WASHES + 1) + wash];
		}
	}
	for (let at = width; at < pixels.length; at += width)
		pixels.copyWithin(at, 0, width);
}

/** How many lanes share a row of the timeline.
 * @param {Slice} slice */
export const lanesPerRow = slice => slice.grid?.perRow ?? groupSize(view.lanes, ROWS_MAX);

/**
 * @param {ImageData} image @param {Slice} slice
 * @param {number} strip pixels to leave free above each row
 * @param {Search} search
 */
export function paintBands(image, slice, strip, search) {
	const { width, height } = image, pixels = new Uint32Array(image.data.buffer).fill(0);
	const band = new Band(width), perRow = lanesPerRow(slice), end = view.lane + view.lanes;
	const rowHeight = height / view.lanes * perRow, stacked = rowHeight >= STACKED_HEIGHT_MIN;
	const gap = stacked ? Math.min(6, Math.round(rowHeight / 7)) : 0;
	/** @param {number} lane */
	const edgeOf = lane => Math.round(Math.max(0, Math.min(1, (lane - view.lane) / view.lanes)) * height);
	for (let first = view.lane - (view.lane - slice.lane) % perRow; first < end; first += perRow) {
		const [low, high] = [Math.max(first, view.lane), Math.min(first + perRow, end)];
		band.clear();
		if (slice.grid)
			addCells(band, slice, slice.grid, (first - slice.lane) / perRow);
		for (let lane = low; !slice.grid && lane < high; lane++) {
			const track = slice.tracks.get(lane);
			if (track)
				addTrack(band, track, 1 / (high - low), search.isWanted);
		}
		search.bins.forEach(({ from, until }) => band.light(from, until));
		const [top, bottom] = [edgeOf(low) + strip + (gap >> 1), edgeOf(high) - gap + (gap >> 1)];
		if (bottom > top)
			(stacked ? paintStacks : paintWashes)(band, pixels.subarray(top * width, bottom * width));
	}
}
