// Draws the timeline: what changes with the window on one canvas, and the moment and the selection on another.
import { drawTimeAxis } from './axis.js';
import { paintBands } from './bands.js';
import { freshCanvas, write } from './dom.js';
import { groupSize } from './format.js';
import { boxOf, isFolded, laneEdges, laneMiddle, plot, rowHeight, xOf } from './geometry.js';
import { drawLabels } from './labels.js';
import { Search } from './search.js';
import { hasLane, touches } from './slice.js';
import { WAITING, looks } from './states.js';
import { DARK_INK, inks } from './theme.js';
import { drawCriticalPath, drawMessages, drawRareWaits, strokeArrows } from './traffic.js';
import { laneNumber, timing, view } from './view.js';

const LINE_HEIGHT = 13;

const bandCanvas = document.createElement('canvas');
let bandImage = new ImageData(1, 1);

/** @param {CanvasRenderingContext2D} pen @param {Search} search */
function drawBands(pen, search) {
	if (bandImage.width !== plot.width || bandImage.height !== plot.height) {
		bandImage = new ImageData(plot.width, plot.height);
		Object.assign(bandCanvas, { width: plot.width, height: plot.height });
	}
	paintBands(bandImage, search);
	bandCanvas.getContext('2d')?.putImageData(bandImage, 0, 0);
	pen.imageSmoothingEnabled = false;
	pen.drawImage(bandCanvas, plot.left, plot.top);
}

/** Further threads have their numbers where there is room, or their count if they are folded.
 * @param {CanvasRenderingContext2D} pen */
function numberRows(pen) {
	const { firstLanes } = timing(), every = groupSize(view.rows, plot.height / (rowHeight() < 14 ? 24 : 14));
	for (let row = Math.ceil(view.row / every) * every; row < view.row + view.rows; row += every)
		for (let lane = firstLanes[row], end = firstLanes[row + 1]; lane < end; lane++) {
			const [top, bottom] = laneEdges(lane), isFirst = lane === firstLanes[row];
			if (!isFirst && bottom - top < LINE_HEIGHT)
				break;
			write(pen, isFolded(lane) ? `▸ +${end - lane}` : laneNumber(lane), plot.left - 8,
				Math.min(laneMiddle(lane), plot.top + plot.height - 6), 'right', isFirst ? inks.ink : inks.faint);
			if (isFolded(lane))
				break;
		}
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
	const search = new Search(view.find, slice);
	drawTimeAxis(pen, view, plot, 9, plot.top - 6);
	numberRows(pen);
	drawBands(pen, search);
	clipToPlot(pen);
	drawMessages(pen, slice);
	if (view.path && !view.find && slice.lanes > 1)
		drawCriticalPath(pen, slice);
	drawLabels(pen, search);
	drawRareWaits(pen, slice);
	pen.restore();
}

/** @param {CanvasRenderingContext2D} pen @param {Item} picked */
function outline(pen, picked) {
	for (const [colour, width] of new Map([['#fff', 5], [DARK_INK, 2.5]])) {
		Object.assign(pen, { strokeStyle: colour, lineWidth: width });
		if (picked.kind === 'message')
			strokeArrows(pen, [picked]);
		else
			pen.strokeRect(...boxOf(picked, 6));
	}
}

/**
 * @param {Item | undefined} picked
 * @param {number[]} pointed lanes to point at
 * @param {number[]} sweep the two x of a window that is being selected, or none
 */
export function drawOverlay(picked, pointed, sweep) {
	const pen = freshCanvas('overlay', plot.left + plot.width, plot.top + plot.height);
	const x = Math.round(xOf(view.at));
	write(pen, '▼', x + 0.5, plot.top - 4, 'center', inks.ink);
	pen.fillRect(x, plot.top, 1, plot.height);
	for (const y of new Set(pointed.filter(lane => hasLane(view, lane)).map(lane => Math.round(laneMiddle(lane)))))
		write(pen, '▶', 0, y, 'left', looks[WAITING].colour);
	clipToPlot(pen);
	pen.fillStyle = `${inks.faint}40`;
	if (sweep.length)
		pen.fillRect(sweep[0], plot.top, sweep[1] - sweep[0], plot.height);
	if (picked && touches(picked, view))
		outline(pen, picked);
	pen.restore();
}
