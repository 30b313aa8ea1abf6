// The strip of the whole run: its phases, a bar for each step, and where the window and the search lie.
import { move } from './address.js';
import { drawTimeAxis } from './axis.js';
import { bringIntoSight, button, byId, changeWatcher, freshCanvas, make, onKeys, refill } from './dom.js';
import { clamp, humanCount, humanTime, nanoseconds, plural, withoutNamespaces } from './format.js';
import { data, timingAt } from './run.js';
import { Search } from './search.js';
import { COMPUTING, FILE_IO, SENDING, WAITING, legendKey, looks } from './states.js';
import { timeFigure } from './tables.js';
import { inks } from './theme.js';
import { branches } from './tree.js';
import { firstView, timeIn, view } from './view.js';

const [FOUND_HEIGHT, AXIS_HEIGHT] = [7, 19];

/** A bar is cut off at so many times the median one. */
const TALLEST_BAR = 5;

const stepBars = data.report.bars.map(([from, until, step, start, time, computing, io, waiting, slowest]) =>
	({ from, until, step, start, time, computing, io, waiting, slowest }));
const BARS_HEIGHT = stepBars.length ? 56 : 8;

let chosenBar = -1;

/** Its place in the run, from 0 to 1.
 * @param {number} time */
function shareOfRun(time) {
	const { from, until } = timingAt(0).whole;
	return clamp((time - from) / (until - from), 0, 1);
}

/** @param {HTMLElement} element @param {number} from @param {number} until */
function placeInRun(element, from, until) {
	element.style.left = `${100 * shareOfRun(from)}%`;
	element.style.width = `${100 * (shareOfRun(until) - shareOfRun(from))}%`;
	return element;
}

/** @param {number} from @param {number} until */
function showPeriod(from, until) {
	move({ tab: 'timeline', timing: 0, from, until, at: from, pick: null });
	bringIntoSight('plot');
}

/** @param {PhaseRow} row */
function phaseButton(row) {
	const [from, until] = [row.start, row.end].map(nanoseconds), stepTime = nanoseconds(row['step-time'] ?? 0);
	const title = row.steps ? `${plural(row.steps, 'step')} of ${humanTime(stepTime)}` : row.kind.replace('no-', 'no ');
	const hottest = row.routine ? `; hottest is ${withoutNamespaces(row.routine)}` : '';
	const element = button(make('span', make('b', title), hottest), () => showPeriod(from, until));
	element.title = `Phase ${row.phase}, ${humanTime(until - from)}: ${element.textContent}`;
	element.classList.toggle('steps', row.steps > 0);
	return until > from && placeInRun(element, from, until);
}

/** @param {CanvasRenderingContext2D} pen @param {number} width */
function drawStepBars(pen, width) {
	const times = stepBars.map(({ time }) => time).sort((a, b) => a - b);
	const scale = BARS_HEIGHT / Math.min(times[times.length - 1], TALLEST_BAR * times[times.length >> 1]);
	/** @param {number} time */
	const xInStrip = time => Math.round(shareOfRun(time) * width * devicePixelRatio) / devicePixelRatio;
	for (const { from, until, time, computing, io, waiting } of [...stepBars].sort((a, b) => a.time - b.time)) {
		const left = xInStrip(from), across = Math.max(1, xInStrip(until) - left);
		const tops = new Map([[SENDING, time], [WAITING, computing + io + waiting], [FILE_IO, computing + io],
			[COMPUTING, computing]]);
		for (const [state, top] of tops) {
			const height = Math.min(top, time) * Math.min(scale, BARS_HEIGHT / time);
			pen.fillStyle = looks[state].colour;
			pen.fillRect(left, BARS_HEIGHT - height, across - (across > 5 ? 1 : 0), height);
		}
	}
}

/** @param {CanvasRenderingContext2D} pen @param {number} width @param {string} text */
function drawFound(pen, width, text) {
	const { whole } = timingAt(0), search = new Search(text, whole), columns = new Uint8Array(width + 1);
	const times = [...whole.tracks.values()].flatMap(track => search.timesOn(track));
	for (const { start, end } of times.concat(search.binsIn(firstView(0))))
		columns.fill(1, shareOfRun(start) * width, shareOfRun(end) * width + 1);
	pen.fillStyle = inks.accent;
	columns.forEach((isFound, x) => isFound && pen.fillRect(x, BARS_HEIGHT + 2, 1, FOUND_HEIGHT - 3));
}

/** @param {number} index */
function chooseBar(index) {
	const bar = stepBars[chosenBar = index], { stepsPerBar } = data.report;
	byId('chosen-step').hidden = !bar;
	if (!bar) {
		const keys = [looks[COMPUTING], looks[FILE_IO], looks[WAITING], { ...looks[SENDING], label: 'communicating' }];
		refill('step', stepBars.length ? [make('span', stepsPerBar > 1 ?
			`A bar is the longest of ${humanCount(stepsPerBar)} steps.` : 'A bar is a step, as tall as it is long.'),
		...keys.map(legendKey)] : []);
		return;
	}
	placeInRun(byId('chosen-step'), bar.from, bar.until);
	refill('step', [make('span', make('b', `Step ${humanCount(bar.step)}`), ' takes ', timeFigure(bar.time),
		`. The average ${data.noun} computes for `, timeFigure(bar.computing), ' and waits for ',
		timeFigure(bar.waiting), `; ${data.noun} ${bar.slowest} has most to do.`)]);
}

function showChosenStep() {
	const bar = stepBars[chosenBar];
	if (bar)
		showPeriod(bar.start, bar.start + bar.time);
}

const stripChanged = changeWatcher();

export function showStrip() {
	const width = byId('strip').clientWidth, { whole } = timingAt(0);
	const found = view.tab === 'tree' ? view.branch && branches[view.branch].name : view.find;
	const [from, until] = [view.from, view.until].map(time => timeIn(time, 0));
	placeInRun(byId('window'), from, until).hidden = shareOfRun(until) - shareOfRun(from) > 0.999;
	if (!stripChanged(width, found, inks.isDark, devicePixelRatio) || !width)
		return;
	const pen = freshCanvas('steps', width, BARS_HEIGHT + FOUND_HEIGHT + AXIS_HEIGHT);
	drawStepBars(pen, width);
	if (found)
		drawFound(pen, width, found);
	drawTimeAxis(pen, whole, { left: 0, width }, BARS_HEIGHT + FOUND_HEIGHT + 13, BARS_HEIGHT + FOUND_HEIGHT);
}

export function startStrip() {
	const canvas = byId('steps');
	/** @param {MouseEvent} event */
	const chooseUnder = ({ offsetX }) => chooseBar(stepBars.findIndex(({ from, until }) =>
		shareOfRun(from) <= offsetX / canvas.clientWidth && offsetX / canvas.clientWidth < shareOfRun(until)));
	/** @param {number} by */
	const chooseNext = by => chooseBar(clamp(chosenBar + by, 0, stepBars.length - 1));
	canvas.style.height = `${BARS_HEIGHT + FOUND_HEIGHT + AXIS_HEIGHT}px`;
	refill('phases', data.report.phases.rows.map(phaseButton));
	chooseBar(-1);
	canvas.addEventListener('pointermove', chooseUnder);
	canvas.addEventListener('mouseleave', () => chooseBar(-1));
	canvas.addEventListener('click', event => {
		chooseUnder(event);
		showChosenStep();
	});
	onKeys('steps', { ArrowLeft: () => chooseNext(-1), ArrowRight: () => chooseNext(1), Enter: showChosenStep });
}
