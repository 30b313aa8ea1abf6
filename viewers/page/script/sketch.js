// Small timelines of two runs, one above the other and on one scale of time.
import { Band, paintBand } from './band.js';
import { make } from './dom.js';
import { clamp } from './format.js';
import { decodeGrid, legendKey, looks } from './states.js';
import { timeFigure } from './tables.js';

/** @param {Sketch} sketch */
function sketchCanvas(sketch) {
	const grid = decodeGrid(sketch.grid), rowHeight = clamp(Math.floor(96 / grid.rows), 3, 26);
	const image = new ImageData(grid.columns, Math.max(1, grid.rows) * rowHeight);
	const band = new Band(grid.columns, sketch, false);
	for (let row = 0; row < grid.rows; row++) {
		band.clear();
		band.addCells(sketch, grid, row, 1);
		paintBand(band, image, row * rowHeight, (row + 1) * rowHeight);
	}
	const canvas = Object.assign(document.createElement('canvas'), { width: image.width, height: image.height });
	canvas.getContext('2d')?.putImageData(image, 0, 0);
	canvas.style.height = `${image.height}px`;
	return canvas;
}

/** @param {string} title @param {{label: string, sketch: Sketch, time?: number}[]} runs */
export function sketchPair(title, runs) {
	const longest = Math.max(...runs.map(({ sketch }) => sketch.until - sketch.from));
	return make('figure.pair', make('figcaption', title), ...runs.map(({ label, sketch, time }) => {
		const canvas = sketchCanvas(sketch);
		canvas.style.width = `${100 * (sketch.until - sketch.from) / longest}%`;
		canvas.setAttribute('role', 'img');
		canvas.setAttribute('aria-label', `${title}: ${label}`);
		return make('div', make('p', make('b', label), ' ', timeFigure(time ?? sketch.until - sketch.from)), canvas);
	}));
}

/** Of the states that these show.
 * @param {Sketch[]} sketches */
export function sketchLegend(sketches) {
	const shown = looks.filter((_, state) => sketches.some(({ grid }) => /[^?]/.test(grid.planes[state])));
	return make('p.legend', ...shown.map(legendKey));
}
