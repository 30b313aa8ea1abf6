// Divides the timeline's lanes into bands, and fills each with their states.
import { Band, paintBand } from './band.js';
import { clamp, groupSize } from './format.js';
import { isFolded, laneEdges, placeOfLane, plot, regionStrip, yOfRow } from './geometry.js';
import { itemsWithin } from './slice.js';
import { COMPUTING, WAITING } from './states.js';
import { timing, view } from './view.js';

const BANDS_MAX = 128;
const COARSE_CELL_WIDTH = 16;

/** @param {Band} band @param {Track} track @param {number} share */
function addTrack(band, track, share) {
	band.move(track, share, -1, COMPUTING);
	for (const call of itemsWithin(track.calls, view.from, view.until))
		if (call.time > 0)
			band.move(call, share * call.time / (call.end - call.start), COMPUTING, call.state);
	for (const wait of itemsWithin(track.waits, view.from, view.until))
		band.move(wait, share, wait.state, WAITING);
}

/** How many lanes share a band, folded threads apart.
 * @param {Slice} slice */
export function lanesPerBand(slice) {
	const folds = !view.unfolded && 2 * view.rows <= BANDS_MAX;
	return slice.grid?.perRow ?? (folds ? 1 : groupSize(view.lanes, BANDS_MAX));
}

/** @param {Slice} slice */
function* bandsInView(slice) {
	const perBand = lanesPerBand(slice), { firstLanes, rowOfLane } = timing(), last = view.lane + view.lanes;
	for (let first = view.lane - (view.lane - slice.lane) % perBand, end; first < last; first = end) {
		end = perBand === 1 && isFolded(first) ? firstLanes[rowOfLane[first] + 1] : Math.min(first + perBand, last);
		const [top, bottom] = perBand === 1 ? laneEdges(first) : [first, end].map(lane => yOfRow(placeOfLane(lane)));
		yield { first, end, top: top + (perBand === 1 ? regionStrip(slice.tracks.get(first)) : 0), bottom };
	}
}

/** @param {Band} band @param {import('./search.js').Search} search @param {number} first @param {number} end lanes */
function fillFromTracks(band, search, first, end) {
	for (let lane = Math.max(first, view.lane); lane < end; lane++) {
		const track = search.slice.tracks.get(lane);
		if (!track)
			continue;
		addTrack(band, track, 1 / (end - Math.max(first, view.lane)));
		search.timesOn(track).forEach(found => band.light(found.start, found.end));
	}
}

/** @param {Band} band @param {import('./search.js').Search} search @param {Grid} grid
 * @param {number} first @param {number} end lanes */
function fillFromGrid(band, search, grid, first, end) {
	const { slice } = search, { rowOfLane } = timing(), rows = Math.ceil((end - first) / grid.perRow);
	for (let i = 0; i < rows; i++)
		band.addCells(slice, grid, (first - slice.lane) / grid.perRow + i, 1 / rows);
	const row = rowOfLane[first];
	for (const bin of search.binsIn({ ...view, row, rows: rowOfLane[end - 1] + 1 - row }))
		band.light(bin.start, bin.end);
}

/** Whether a summary's cells are so wide on the screen that they would pass for calls.
 * @param {Slice} slice */
export const isCoarse = ({ grid, from, until }) =>
	!!grid && (until - from) / grid.columns * plot.width >= COARSE_CELL_WIDTH * (view.until - view.from);

/** @param {ImageData} image @param {import('./search.js').Search} search */
export function paintBands(image, search) {
	const band = new Band(image.width, view, search.isActive), { grid } = search.slice;
	image.data.fill(0);
	for (const { first, end, top, bottom } of bandsInView(search.slice)) {
		band.clear();
		if (grid)
			fillFromGrid(band, search, grid, first, end);
		else
			fillFromTracks(band, search, first, end);
		paintBand(band, image, clamp(top - plot.top, 0, plot.height), clamp(bottom - plot.top, 0, plot.height),
			isCoarse(search.slice));
	}
}
