// Starts the page, and redraws what a change of the view has touched.
import { LAYOUTS, beginMove, startAddress } from './address.js';
import { byId, changeWatcher, makeSwitch } from './dom.js';
import { showFound, startFind, typedLanes } from './find.js';
import { culpritLanes, markFinding, startFindings } from './findings.js';
import { measurePlot, plot } from './geometry.js';
import { startGestures, sweep } from './gestures.js';
import { startHeading } from './heading.js';
import { startKeys } from './keys.js';
import { startLive } from './live.js';
import { showMatrix, startMatrix } from './matrix.js';
import { drawNodes, startNodes } from './nodes.js';
import { itemNamed } from './pick.js';
import { advance, showPlayer, startPlayer } from './player.js';
import { showProfile } from './profile.js';
import { data, loadDetail, traceFolder, wantsDetail } from './run.js';
import { showSelection } from './selection.js';
import { showScope, showStatus, startStatus } from './status.js';
import { showStrip, startStrip } from './strip.js';
import { showTab } from './tabs.js';
import { inks, startTheme } from './theme.js';
import { drawOverlay, drawTimeline } from './timeline.js';
import { scopeIn } from './totals.js';
import { change, currentSlice, switchTiming, timing, view, viewEvents } from './view.js';

const SETTLE_MILLISECONDS = 80;

const markTiming = makeSwitch('timings', data.timings.map(({ name }) => name), index => {
	beginMove();
	switchTiming(index);
});
const markLayout = makeSwitch('layouts', LAYOUTS, index => change({ layout: LAYOUTS[index] }));

/** What is too dear, or too jumpy, for each frame of a gesture. */
function settle() {
	const slice = currentSlice(), scope = scopeIn(slice, view);
	showScope(scope);
	showProfile(slice, scope);
	showMatrix(slice, scope);
	loadDetail(timing(), view, () => change({}));
	byId('stage').setAttribute('aria-busy', String(traceFolder !== '' && wantsDetail(timing(), view)));
	showFound(slice, scope);
}

const [windowChanged, pickChanged, marksChanged] = [changeWatcher(), changeWatcher(), changeWatcher()];
let settleTimer = 0, frameAsked = false;

/** @type {Item | undefined} */
let pickedItem;

/** @type {number[]} */
let markedLanes = [];

function drawStage() {
	const slice = currentSlice(), { from, until, lane, lanes, find, arrows, path, unfolded } = view;
	if (windowChanged(slice, timing().loaded, from, until, lane, lanes, find, arrows, path, unfolded, traceFolder,
		plot.width, devicePixelRatio, inks.isDark)) {
		drawTimeline(slice);
		showStatus(slice);
		markTiming(view.timing);
		byId('stage').setAttribute('aria-busy', 'true');
		clearTimeout(settleTimer);
		settleTimer = setTimeout(settle, SETTLE_MILLISECONDS);
	}
	if (pickChanged(slice, view.pick, view.finding)) {
		pickedItem = itemNamed(slice, view.pick);
		showSelection(slice, pickedItem);
		markFinding();
	}
	if (marksChanged(view.finding, ...typedLanes(), -1))
		markedLanes = culpritLanes().concat(typedLanes());
	drawOverlay(pickedItem, markedLanes, sweep);
	drawNodes(slice);
	markLayout(LAYOUTS.indexOf(view.layout));
	showPlayer();
}

const tabSwitched = changeWatcher();

function drawFrame() {
	frameAsked = false;
	advance();
	showTab();
	showStrip();
	if (tabSwitched(view.tab) && view.tab === 'timeline')
		measurePlot();
	if (view.tab === 'timeline')
		drawStage();
}

function redraw() {
	if (!frameAsked)
		requestAnimationFrame(drawFrame);
	frameAsked = true;
}

function startPage() {
	startTheme(redraw);
	for (const startPart of [startHeading, startFindings, startStrip, startStatus, startMatrix, startNodes, startPlayer,
		startFind, startGestures, startKeys, measurePlot])
		startPart();
	viewEvents.addEventListener('change', redraw);
	new ResizeObserver(() => {
		if (view.tab === 'timeline')
			measurePlot();
		redraw();
	}).observe(byId('strip'));
	startAddress();
	startLive();
}

startPage();
