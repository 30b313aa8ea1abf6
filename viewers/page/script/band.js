// Paints one row of states pixel by pixel, so that the cost follows the screen and no short call is lost.
import { COMPUTING, FULL_SHARE, STATES, WAITING, looks } from './states.js';
import { inks } from './theme.js';

const STACKED_HEIGHT_MIN = 8;
const WASHES = 16;
const STRIPE_PITCH = 16;

/** @param {string} colour as #rrggbb */
const channelsOf = colour => [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));

/** @type {(under: number[], over: number[], share: number) => number[]} */
const mixed = (under, over, share) => under.map((channel, i) => channel + (over[i] - channel) * share);

/** For each state, its pixel under each wash of waiting.
 * @param {string} paper @param {number} paleness */
function makePaints(paper, paleness) {
	const colours = looks.map(({ colour }) => mixed(channelsOf(colour), channelsOf(paper), paleness));
	const bytes = colours.flatMap(colour => Array.from({ length: WASHES + 1 },
		(_, wash) => [...mixed(colour, colours[WAITING], wash / WASHES), 255]).flat());
	return new Uint32Array(Uint8ClampedArray.from(bytes).buffer);
}

const PAINTS = makePaints('#ffffff', 0);

/** One row's share of each state in each column. It is kept as steps, which painting adds up. */
export class Band {
	/** @param {number} width @param {Period} period @param {boolean} pales all that is not lit */
	constructor(width, { from, until }, pales) {
		this.width = width;
		this.from = from;
		this.until = until;
		this.scale = width / (until - from);
		this.unlit = pales ? makePaints(inks.paper, 0.78) : PAINTS;
		this.shares = Array.from({ length: STATES }, () => new Float64Array(width + 2));
		this.used = new Uint8Array(STATES);
		/** The columns that hold something that is being looked for. */
		this.lit = new Uint8Array(width);
		/** Room for painting. */
		this.sums = new Float64Array(width);
		this.leads = new Float64Array(width);
		this.leaders = new Uint8Array(width);
		this.stack = new Uint32Array(STRIPE_PITCH * width);
	}

	/** @param {number} time */
	columnOf(time) {
		return Math.max(0, Math.min(this.width, (time - this.from) * this.scale));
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
	 * @param {number} left the first one's place @param {number} pitch the width of each @param {number} weight */
	addShares(state, cells, left, pitch, weight) {
		const steps = this.shares[state], unit = weight / FULL_SHARE;
		let any = 0;
		for (let i = 0, latest = 0; i < cells.length; latest = cells[i++]) {
			const x = i ? left + i * pitch : 0, column = x | 0;
			const more = (cells[i] - latest) * unit, later = more * (x - column);
			steps[column] += more - later;
			steps[column + 1] += later;
			any |= cells[i];
		}
		this.used[state] |= any;
	}

	/** @param {Period} period of the grid @param {Grid} grid @param {number} row @param {number} weight */
	addCells(period, { columns, planes }, row, weight) {
		const step = (period.until - period.from) / columns;
		const first = Math.floor((this.from - period.from) / step);
		const end = Math.min(columns, Math.ceil((this.until - period.from) / step));
		const left = (period.from + first * step - this.from) * this.scale;
		planes.forEach((plane, state) => this.addShares(state,
			plane.subarray(row * columns + first, row * columns + end), left, step * this.scale, weight));
	}

	/** At least two columns.
	 * @param {number} start @param {number} end */
	light(start, end) {
		if (end >= this.from && start <= this.until)
			this.lit.fill(1, Math.min(this.columnOf(start), this.width - 2), this.columnOf(end) + 2);
	}

	/** The states that have any share, from the bottom of a stack. */
	states() {
		return [...this.used.keys()].filter(state => this.used[state]).reverse();
	}

	clear() {
		this.shares.forEach((shares, state) => this.used[state] && shares.fill(0));
		this.used.fill(0);
		this.lit.fill(0);
	}
}

/** @param {Band} band @param {Uint32Array} pixels the row's own, from the top */
function paintStacks(band, pixels) {
	const { width, shares, lit, sums } = band, states = band.states(), height = pixels.length / width;
	const painted = new Int32Array(width);
	sums.fill(0);
	for (const state of states) {
		const steps = shares[state], [ink, pale] = [PAINTS, band.unlit].map(paints => paints[state * (WASHES + 1)]);
		for (let x = 0, level = 0; x < width; x++) {
			level += steps[x];
			sums[x] += level;
			for (const top = Math.min(height, (sums[x] * height + 0.5) | 0); painted[x] < top;)
				pixels[(height - ++painted[x]) * width + x] = lit[x] ? ink : pale;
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
	const { width, shares, lit, sums, leads, leaders } = band, waiting = shares[WAITING];
	sums.fill(0);
	leads.fill(0);
	leaders.fill(COMPUTING);
	band.states().forEach(state => state !== WAITING && addRival(band, state));
	for (let x = 0, level = 0; x < width; x++) {
		level += waiting[x];
		const sum = sums[x] + level;
		if (sum > 1e-3) {
			const wash = Math.min(WASHES, (WASHES * level / sum + 0.5) | 0);
			pixels[x] = (lit[x] ? PAINTS : band.unlit)[leaders[x] * (WASHES + 1) + wash];
		}
	}
	for (let at = width; at < pixels.length; at += width)
		pixels.copyWithin(at, 0, width);
}

/** Stripes that slant across the rows are as wide as the shares, and say of no state when or where it holds.
 * @param {Band} band @param {Uint32Array} pixels @param {number} top the image's line of the first */
function paintStripes(band, pixels, top) {
	const { width, stack } = band;
	paintStacks(band, stack.fill(0));
	for (let at = 0, y = top; at < pixels.length; y++)
		for (let x = 0; x < width; x++)
			pixels[at++] = stack[(x + y) % STRIPE_PITCH * width + x];
}

/** Paints it between two lines of an image, with a gap to its neighbours if there is room.
 * @param {Band} band @param {ImageData} image @param {number} top @param {number} bottom
 * @param {boolean} isCoarse its shares are means over many columns, any of which its main state could belie */
export function paintBand(band, image, top, bottom, isCoarse = false) {
	const stacked = bottom - top >= STACKED_HEIGHT_MIN, gap = stacked ? Math.min(6, Math.round((bottom - top) / 7)) : 0;
	const [first, end] = [Math.round(top) + (gap >> 1), Math.round(bottom) - gap + (gap >> 1)];
	const pixels = new Uint32Array(image.data.buffer).subarray(first * image.width, end * image.width);
	if (pixels.length)
		(isCoarse ? paintStripes : stacked ? paintStacks : paintWashes)(band, pixels, first);
}
