// Names what the timeline's lanes show: regions, calls, the routines that compute, and marks.
import { byRoutine, stretchesWithin } from './computing.js';
import { LETTER_WIDTH, write } from './dom.js';
import { shortName, withoutNamespaces } from './format.js';
import { boxOf, extentOf, isFolded, laneEdges, plot, regionStrip, xOf } from './geometry.js';
import { hasLane, itemsWithin, touches } from './slice.js';
import { UNFINISHED, WAITING, looks } from './states.js';
import { DARK_INK, inks } from './theme.js';
import { view } from './view.js';

const MOMENTS_MAX = 1600;
const LABELLED_HEIGHT_MIN = 20;

/** The least width of a call that never returned. */
export const UNFINISHED_WIDTH = 8;

/** @param {number} pixels */
const timeOfPixels = pixels => pixels * (view.until - view.from) / plot.width;

/** @param {number} width */
const lettersIn = width => Math.floor((width - 8) / LETTER_WIDTH);

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {{start: number, end: number}} span
 * @param {number} y @param {string} colour */
function label(pen, text, span, y, colour) {
	const [left, width] = extentOf(span);
	write(pen, shortName(withoutNamespaces(text), lettersIn(width)), left + 4, y, 'left', colour);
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
	const regions = track.regions.filter(each => each.time >= timeOfPixels(3) && touches(each, view));
	for (const stretch of innermostStretches(regions)) {
		const [left, width] = extentOf(stretch), { depth, name } = stretch.region;
		pen.fillStyle = depth % 2 ? `${inks.faint}60` : inks.rule;
		pen.fillRect(left, top, Math.max(0, width - 1), height);
		label(pen, name, stretch, top + height / 2 + 1, inks.ink);
	}
}

/** @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} y
 * @param {(item: Item) => boolean} isPale */
function labelCalls(pen, track, y, isPale) {
	const least = timeOfPixels(40);
	for (const call of itemsWithin(track.calls, view.from, view.until)) {
		if (call.time <= least || call.state === UNFINISHED)
			continue;
		const start = Math.max(call.start, view.from) + least / 8;
		const { dark } = looks[itemsWithin(track.waits, start, start).length ? WAITING : call.state];
		label(pen, call.name, call, y, isPale(call) ? inks.faint : dark ? '#fff' : DARK_INK);
	}
}

/** With the routine that has most of the samples in sight.
 * @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} y
 * @param {(item: Item) => boolean} isPale */
function labelComputing(pen, track, y, isPale) {
	for (const stretch of track.samples.length ? stretchesWithin(track, view) : []) {
		if (stretch.time <= timeOfPixels(40))
			continue;
		const all = itemsWithin(track.samples, stretch.start, stretch.end);
		const inSight = itemsWithin(all, view.from, view.until), [most] = byRoutine(inSight.length ? inSight : all);
		if (most)
			label(pen, most[0].name, stretch, y, isPale(most[0]) ? inks.faint : DARK_INK);
	}
}

/** However short it is, it shows, with its name beside it if need be.
 * @param {CanvasRenderingContext2D} pen @param {Item} call @param {boolean} isLabelled */
function drawUnfinished(pen, call, isLabelled) {
	const [x, y, width, height] = boxOf(call, UNFINISHED_WIDTH), middle = y + height - Math.min(11, height / 2);
	const text = `${call.name}, ${looks[UNFINISHED].label}`, textWidth = pen.measureText(text).width + 8;
	pen.fillStyle = looks[UNFINISHED].colour;
	if (width <= UNFINISHED_WIDTH)
		pen.fillRect(x, y, width, height);
	if (!isLabelled)
		return;
	const left = textWidth <= width || x - textWidth < plot.left ? x : x - textWidth;
	if (textWidth > width)
		pen.fillRect(left, middle - 9, textWidth, 17);
	write(pen, text, left + 4, middle, 'left', '#fff');
}

/** @param {CanvasRenderingContext2D} pen @param {Track} track @param {number} bottom */
function drawMoments(pen, track, bottom) {
	const moments = itemsWithin(track.moments, view.from, view.until);
	pen.fillStyle = DARK_INK;
	pen.beginPath();
	for (const { start } of moments.length * view.lanes > MOMENTS_MAX ? [] : moments) {
		pen.moveTo(xOf(start), bottom - 7);
		pen.lineTo(xOf(start) + 4, bottom);
		pen.lineTo(xOf(start) - 4, bottom);
	}
	pen.fill();
}

/** @param {CanvasRenderingContext2D} pen @param {import('./search.js').Search} search */
export function drawLabels(pen, search) {
	/** @param {Item} item */
	const isPale = item => search.isActive && !search.finds(item);
	for (const track of search.slice.tracks.values()) {
		if (!hasLane(view, track.lane) || isFolded(track.lane))
			continue;
		const [top, bottom] = laneEdges(track.lane), y = bottom - Math.min(14, (bottom - top) / 2);
		if (regionStrip(track))
			drawRegions(pen, track, top + 3, regionStrip(track) - 1);
		if (bottom - top >= LABELLED_HEIGHT_MIN) {
			labelCalls(pen, track, y, isPale);
			labelComputing(pen, track, y, isPale);
		}
		if (bottom - top >= 10)
			drawMoments(pen, track, bottom - 1);
		if (track.unfinished && touches(track.unfinished, view))
			drawUnfinished(pen, track.unfinished, bottom - top >= LABELLED_HEIGHT_MIN);
	}
}
