// measure.js FILE: prints the milliseconds until the page is usable, by the clock and in CPU time; then the median and
// the 95th percentile of a frame while zooming, and while playing. CPU time is the page's thread's, painting included.
import { Viewer, launch } from './browser.js';

const FRAMES = 60;
const browser = await launch();
const viewer = await Viewer.create(browser), { page } = viewer;
const session = await page.context().newCDPSession(page);

async function threadMilliseconds() {
	const { metrics } = await session.send('Performance.getMetrics');
	return 1000 * metrics.find(({ name }) => name === 'ThreadTime').value;
}

/** @param {(frame: number) => string} keyOf the key to press before a frame */
async function frameCosts(keyOf) {
	const costs = [];
	for (let frame = 0; frame < FRAMES; frame++) {
		const before = await threadMilliseconds();
		const drawn = await page.evaluate(async key => {
			document.dispatchEvent(new KeyboardEvent('keydown', { key }));
			await new Promise(done => requestAnimationFrame(() => setTimeout(done)));
			return window.framesDrawn.splice(0).length;
		}, keyOf(frame));
		costs.push((await threadMilliseconds() - before) / Math.max(1, drawn));
	}
	costs.sort((a, b) => a - b);
	return [costs[FRAMES / 2], costs[Math.floor(0.95 * FRAMES)]];
}

// While it plays, the page may draw several frames between two looks at the clock.
await page.addInitScript(() => {
	const request = requestAnimationFrame;
	window.framesDrawn = [];
	window.requestAnimationFrame = draw => request(time => {
		if (draw.name === 'drawFrame')
			window.framesDrawn.push(time);
		draw(time);
	});
});
await page.addInitScript(() => new MutationObserver((_, observer) => {
	if (document.querySelector('#stage[aria-busy="false"]')) {
		window.usableAt = performance.now();
		observer.disconnect();
	}
}).observe(document, { attributeFilter: ['aria-busy'], subtree: true }));
await session.send('Performance.enable');
await viewer.open(process.argv[2]);
const usable = [await page.evaluate(() => window.usableAt), await threadMilliseconds()];
const zooming = await frameCosts(frame => frame % 6 < 3 ? '+' : '-');
const playing = await frameCosts(frame => frame ? 'none' : ' ');
console.log([...usable, ...zooming, ...playing].map(figure => figure.toFixed(1)).join(' '));
await browser.close();
if (viewer.complaints.length)
	throw new Error(viewer.complaints.join('\n'));
