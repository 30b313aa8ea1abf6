// Draws the timeline: what changes with the window on one canvas, and the moment and the selection on another.
import { lanesPerRow, paintBands } from './bands.js';
import { FAINT_INK, INK, freshCanvas, write } from './dom.js';
import { searchIn } from './find.js';
import { clamp, groupSize, humanMoment, roundStep } from './format.js';
import { arrowOf, laneHeight, plot, regionStrip, xOf, yOf } from './geometry.js';
import { data } from './run.js';
import { WAITING, hasLane, itemsWithin, touches } from './slice.js';
import { laneName, view } from './view.js';

const ARROWS_MAX = 250;
const JOINED_LEGS_MAX = 150;
const LABELS_MAX = 400;
const LETTER_WIDTH = 6.8;
const RARE_FACTOR = 4;
const RARE_PART = 16;
const RARE_MAX = 16;
const REGION_TINTS = ['#e4e8ed', '#cfd6de'];

/** What the last drawing showed. */
export const drawn = { arrows: /** @type {Item[]} */ ([]), rare: /** @type {Item[]} */ ([]), messages: 0 };

const bandCanvas = document.createElement('canvas');
let bandImage = new ImageData(1, 1);

/** @param {CanvasRenderingContext2D} pen @param {Slice} slice */
function drawBands(pen, slice) {
	if (bandImage.width !== plot.width || bandImage.height !== plot.height) {
		bandImage = new ImageData(plot.width, plot.height);
		Object.assign(bandCanvas, { width: plot.width, height: plot.height });
	}
	paintBands(bandImage, slice, regionStrip(slice), searchIn(slice));
	bandCanvas.getContext('2d')?.putImageData(bandImage, 0, 0);
	pen.imageSmoothingEnabled = false;
	pen.drawImage(bandCanvas, plot.left, plot.top);
}

/** @param {CanvasRenderingContext2D} pen */
function drawAxes(pen) {
	const length = view.until - view.from;
	const letters = humanMoment(view.until, length / 10, view.until).length;
	const step = roundStep(length / plot.width * (letters + 6) * LETTER_WIDTH);
	for (let tick = Math.ceil(view.from / step); tick * step <= view.until; tick++) {
		const x = Math.round(xOf(tick * step)), text = humanMoment(tick * step, step, view.until);
		write(pen, text, Math.min(x, plot.left + plot.width - text.length * LETTER_WIDTH / 2), 9, 'center');
		pen.fillRect(x, plot.top - 6, 1, 5);
	}
	const every = groupSize(view.lanes, plot.height / (laneHeight() < 14 ? 24 : 14));
	for (let lane = Math.ceil(view.lane / every) * every; hasLane(view, lane); lane += every)
		write(pen, laneName(lane), plot.left - 8, Math.min(yOf(lane + 0.5), plot.top + plot.height - 6), 'right');
}

/** The part of a span that is in the window: its left edge and its width.
 * @param {{start: number, end: number}} span */
function extentOf({ start, end }) {
	const [left, right] = [start, end].map(time => clamp(xOf(time), plot.left, plot.left + plot.width));
	return [left, right - left];
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {{start: number, end: number}} span
 * @param {number} y @param {string} colour */
function label(pen, text, span, y, colour) {
	const [left, width] = extentOf(span), room = Math.floor((width - 8) / (1.1 * LETTER_WIDTH));
	// "Send" says more than "MPI_S…".
	const name = text.length > room ? text.replace(/^(MPI|pvm)_/, '') : text;
	if (room >= 6 || room >= name.length)
		write(pen, name.length > room ? `${name.slice(0, room - 1)}…` : name, left + 4, y, 'left', colour);
}

/** Cuts nested regions into the stretches in which each is the innermost.
 * @param {Item[]} regions */
function innermostStretches(regions) {
	const stretches = /** @type {{start: number, end: number, region: Item}[]} */ ([]);
	const open = /** @type {Item[]} */ ([]);
	let reached = view.from;
	/** @param {number} time */
	const advanceTo = time => {
		for (let region; (region = open.at(-1)); open.pop()) {
			const end = Math.min(region.end, time);
			if (end > reached)
				stretches.push({ start: reached, end, region });
			reached = Math.max(reached, end);
			if (region.end > time)
				break;
		}
		reached = Math.max(reached, time);
	};
	for (const region of regions) {
		advanceTo(region.start);
		open.push(region);
	}
	advanceTo(view.until);
	return stretches;
}

/** @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} top @param {number} height */
function drawRegions(pen, track, top, height) {
	const least = 3 * (view.until - view.from) / plot.width;
	for (const stretch of innermostStretches(track.regions.filter(each => each.time >= least && touches(each, view)))) {
		const [left, width] = extentOf(stretch), { depth, name } = stretch.region;
		pen.fillStyle = REGION_TINTS[depth % REGION_TINTS.length];
		pen.fillRect(left, top, Math.max(0, width - 1), height);
		label(pen, name, stretch, top + height / 2 + 1, INK);
	}
}

/** @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} y */
function labelCalls(pen, track, y) {
	const least = 40 * (view.until - view.from) / plot.width;
	for (const call of itemsWithin(track.calls, view.from, view.until).filter(each => each.time > least)) {
		const start = Math.max(call.start, view.from);
		const waits = itemsWithin(track.waits, start + least / 8, start + least / 8).length > 0;
		label(pen, call.name, call, y, data.states[waits ? WAITING : call.state].dark ? '#fff' : INK);
	}
}

/** @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} bottom */
function drawMoments(pen, track, bottom) {
	const moments = itemsWithin(track.moments, view.from, view.until);
	pen.fillStyle = INK;
	pen.beginPath();
	for (const { start } of moments.length * view.lanes > LABELS_MAX * 4 ? [] : moments) {
		pen.moveTo(xOf(start), bottom - 7);
		pen.lineTo(xOf(start) + 4, bottom);
		pen.lineTo(xOf(start) - 4, bottom);
	}
	pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {Slice} slice */
function drawTracks(pen, slice) {
	const strip = regionStrip(slice);
	for (let lane = view.lane; laneHeight() >= 10 && hasLane(view, lane); lane++) {
		const track = slice.tracks.get(lane);
		if (track && strip)
			drawRegions(pen, track, yOf(lane) + 3, strip - 1);
		if (track && laneHeight() >= 20)
			labelCalls(pen, track, yOf(lane + 1) - Math.min(14, laneHeight() / 2));
		if (track)
			drawMoments(pen, track, yOf(lane + 1) - 1);
	}
}

/** @param {CanvasRenderingContext2D} pen @param {Item[]} messages */
function strokeArrows(pen, messages) {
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

/** Too many are thinned out to the longest of each run of them.
 * @param {CanvasRenderingContext2D} pen @param {Slice} slice */
function drawMessages(pen, slice) {
	const all = slice.messages.filter(message =>
		touches(message, view) && !message.open && (hasLane(view, message.lane) || hasLane(view, message.other)));
	const run = all.length > ARROWS_MAX ? Math.ceil(2 * all.length / ARROWS_MAX) : 1;
	drawn.messages = all.length;
	drawn.arrows = [];
	for (let first = 0; view.arrows && first < all.length; first += run)
		drawn.arrows.push(all.slice(first, first + run).reduce((a, b) => b.time > a.time ? b : a));
	pen.strokeStyle = run > 1 || slice.grid || view.find ? '#1a1a1a60' : '#1a1a1ac0';
	strokeArrows(pen, drawn.arrows);
}

/** A path that changes lanes all the time is drawn without its crossings, which would hide the states.
 * @param {CanvasRenderingContext2D} pen @param {Slice} slice */
function drawCriticalPath(pen, slice) {
	const legs = itemsWithin(slice.legs, view.from, view.until);
	let reached = -1;
	pen.fillStyle = INK;
	legs.forEach((leg, i) => {
		const [left, width] = extentOf(leg), y = Math.round(yOf(leg.lane + 0.5));
		if (Math.round(left + width) > reached)
			pen.fillRect(Math.round(left), y - 1, Math.round(left + width) - Math.round(left), 2);
		reached = Math.round(left + width);
		if (i && legs.length <= JOINED_LEGS_MAX)
			pen.fillRect(Math.round(left) - 1, y, 2, Math.round(yOf(legs[i - 1].lane + 0.5)) - y);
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
		(extentOf(wait)[1] < 2 || lanesPerRow(slice) > 1));
}

/** The item's box, with at least `least` pixels each way.
 * @param {Item} item @param {number} least @returns {[number, number, number, number]} */
export function boxOf(item, least) {
	const [left, width] = extentOf(item), across = Math.max(least, width), down = Math.max(least, laneHeight() - 4);
	return [left + (width - across) / 2, yOf(item.lane + 0.5) - down / 2, across, down];
}

/** @param {CanvasRenderingContext2D} pen */
function clipToPlot(pen) {
	pen.save();
	pen.beginPath();
	pen.rect(plot.left, plot.top, plot.width, plot.height);
	pen.clip();
}

/** @param {Slice} slice */
export function drawTimeline(slice) {
	const pen = freshCanvas('timeline', plot.left + plot.width, plot.top + plot.height);
	drawAxes(pen);
	drawBands(pen, slice);
	clipToPlot(pen);
	drawTracks(pen, slice);
	drawMessages(pen, slice);
	if (view.path && !view.find && slice.lanes > 1)
		drawCriticalPath(pen, slice);
	pen.strokeStyle = INK;
	pen.fillStyle = data.states[WAITING].colour;
	drawn.rare = rareWaits(slice);
	for (const wait of drawn.rare) {
		const [x, y, width, height] = boxOf(wait, 4);
		pen.fillRect(x, y, width, height);
		pen.strokeRect(x - 2.5, y - 2.5, width + 5, height + 5);
	}
	pen.restore();
}

/**
 * @param {Item | undefined} picked
 * @param {number[]} culprits lanes to point at
 * @param {number[]} sweep the two x of a window that is being selected, or none
 */
export function drawOverlay(picked, culprits, sweep) {
	const pen = freshCanvas('overlay', plot.left + plot.width, plot.top + plot.height);
	const x = Math.round(xOf(view.at));
	write(pen, '▼', x + 0.5, plot.top - 4, 'center', INK);
	pen.fillRect(x, plot.top, 1, plot.height);
	for (const lane of culprits.filter(each => hasLane(view, each)))
		write(pen, '▶', 0, yOf(lane + 0.5), 'left', data.states[WAITING].colour);
	clipToPlot(pen);
	pen.fillStyle = `${FAINT_INK}40`;
	if (sweep.length)
		pen.fillRect(sweep[0], plot.top, sweep[1] - sweep[0], plot.height);
	for (const [colour, width] of picked && touches(picked, view) ? new Map([['#fff', 5], [INK, 2.5]]) : []) {
		Object.assign(pen, { strokeStyle: colour, lineWidth: width });
		if (picked?.kind === 'message')
			strokeArrows(pen, [picked]);
		else if (picked)
			pen.strokeRect(...boxOf(picked, 6));
	}
	pen.restore();
}
