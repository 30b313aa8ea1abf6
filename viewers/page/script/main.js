// Starts the page, and redraws what a change of the view has touched.
import { showSelection } from './details.js';
import { byId, inputById, make, makeSwitch, setText } from './dom.js';
import { showFound, startFind } from './find.js';
import { humanCount, humanTime } from './format.js';
import { measurePlot, plot } from './geometry.js';
import { startGestures, sweep } from './gestures.js';
import { startLive } from './live.js';
import { drawNodes, startNodes } from './nodes.js';
import { showPanels, startPanels } from './panels.js';
import { itemNamed } from './pick.js';
import { advance, showPlayer, startPlayer } from './player.js';
import { culpritLanes, markFinding, startReport } from './report.js';
import { data, loadDetail, traceFolder, wantsDetail } from './run.js';
import { drawOverlay, drawTimeline, drawn } from './timeline.js';
import { change, currentSlice, readFragment, showWholeRun, switchTiming, timing, view, viewEvents } from './view.js';
import { viewFragment, windowPath } from './view.js';

const SETTLE_MILLISECONDS = 80;
const ADDRESS_MILLISECONDS = 350; // browsers limit how often the address may change
const LAYOUTS = ['ring', 'grid'];

const markTiming = makeSwitch('timings', data.timings.map(({ name }) => name), switchTiming);
const markLayout = makeSwitch('layouts', LAYOUTS, index => change({ layout: LAYOUTS[index] }));

/** Makes a function that tells whether its arguments differ from those of the call before. */
function changeWatcher() {
	/** @type {unknown[]} */
	let latest = [];
	return (/** @type {unknown[]} */ ...values) => {
		const differs = values.some((value, i) => value !== latest[i]);
		latest = values;
		return differs;
	};
}

/** @param {Slice} slice */
function describeDetail({ grid, from, until }) {
	if (!grid)
		return view.arrows && drawn.arrows.length < drawn.messages ?
			`Every event; ${drawn.arrows.length} of ${humanCount(drawn.messages)} messages are drawn.` : 'Every event.';
	const summary = `A summary in steps of ${humanTime((until - from) / grid.columns)}` +
		`${grid.perRow > 1 ? ` and ${grid.perRow} nodes` : ''}, with some of the messages.`;
	if (!traceFolder)
		return `${summary} This copy has no more detail: open view/index.html in the mount for that.`;
	return `${summary} ${wantsDetail(timing(), view) ? 'Loading detail…' : 'Zoom in for more.'}`;
}

/** @param {Slice} slice */
function showStatus(slice) {
	setText('path', traceFolder + windowPath() || './');
	setText('detail', describeDetail(slice));
	markTiming(view.timing);
	inputById('arrows').checked = view.arrows;
	inputById('critical').checked = view.path;
	if (inputById('find').value !== view.find)
		inputById('find').value = view.find;
}

/** What is too dear, or too jumpy, for each frame of a gesture. */
function settle() {
	const slice = currentSlice();
	showPanels(slice);
	loadDetail(timing(), view, () => change({}));
	byId('stage').ariaBusy = String(traceFolder !== '' && wantsDetail(timing(), view));
	showFound(slice);
}

const [windowChanged, pickChanged] = [changeWatcher(), changeWatcher()];
let settleTimer = 0, addressTimer = 0, frameAsked = false;

/** @type {Item | undefined} */
let pickedItem;

function drawFrame() {
	frameAsked = false;
	advance();
	const slice = currentSlice(), { from, until, lane, lanes, find, arrows, path } = view;
	if (windowChanged(slice, timing().loaded, from, until, lane, lanes, find, arrows, path, traceFolder, plot.width,
		devicePixelRatio)) {
		drawTimeline(slice);
		showStatus(slice);
		byId('stage').ariaBusy = 'true';
		clearTimeout(settleTimer);
		settleTimer = setTimeout(settle, SETTLE_MILLISECONDS);
	}
	if (pickChanged(slice, view.pick, view.finding)) {
		pickedItem = itemNamed(slice, view.pick);
		showSelection(slice, pickedItem);
		markFinding();
	}
	drawOverlay(pickedItem, culpritLanes(), sweep);
	drawNodes(slice);
	markLayout(LAYOUTS.indexOf(view.layout));
	showPlayer();
}

function writeAddress() {
	addressTimer = 0;
	if (viewFragment() !== (location.hash || '#'))
		history.replaceState(null, '', viewFragment());
}

function onChange() {
	if (!frameAsked)
		requestAnimationFrame(drawFrame);
	frameAsked = true;
	addressTimer ||= setTimeout(writeAddress, ADDRESS_MILLISECONDS);
}

function showLegend() {
	byId('legend').append(...data.states.map(({ label, colour }) => {
		const patch = make('span.patch');
		patch.style.background = colour;
		return make('span', patch, label);
	}));
}

function start() {
	startReport();
	showLegend();
	startPanels();
	startNodes();
	startPlayer();
	startFind();
	startGestures();
	measurePlot();
	byId('whole').addEventListener('click', showWholeRun);
	byId('arrows').addEventListener('change', () => change({ arrows: inputById('arrows').checked }));
	byId('critical').addEventListener('change', () => change({ path: inputById('critical').checked }));
	viewEvents.addEventListener('change', onChange);
	addEventListener('popstate', readFragment);
	new ResizeObserver(() => {
		measurePlot();
		onChange();
	}).observe(byId('plot'));
	readFragment();
	startLive();
}

start();
