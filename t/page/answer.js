// What the page opens on, and the views that lead on from there. mixed.awk says what is in mixed.html.
import assert from 'node:assert/strict';
import { COLOURS, cat, near, ns, sameRows, tables, test, valuesIn } from './suite.js';

test('it opens on the findings with routine, source and gain, above the strip', async viewer => {
	const [findings, efficiency] = await tables('mixed.aims', 'tune/findings', 'tune/efficiency');
	await viewer.open('mixed.html');
	assert.match(await viewer.text('#extent'), /^4 ranks, 6 threads, 30 ms, /);
	assert.match(await viewer.text('#efficiency'), new RegExp(`^${Math.round(100 * efficiency.parallel)}% efficiency`));
	const card = 'article:has-text("uneven work on rank 1")';
	const { gain } = findings.find(row => row.cause === 'imbalance');
	assert.equal(await viewer.text(`${card} figcaption`), 'The work: solve at mixed.c:4');
	assert.equal(await viewer.text(`${card} mark`), '4 x[i] += dt * v[i];');
	assert.match(await viewer.text(card), / Gain: /);
	assert.equal(Number(await viewer.page.getAttribute(`${card} .badge data`, 'value')), ns(gain));
	await viewer.open('plain.html');
	assert.ok(await viewer.isInSight('article') && await viewer.isInSight('#strip'));
});

test('without samples or regions, the lines between two calls are marked as the work', async viewer => {
	await viewer.open('plain.html');
	assert.equal(await viewer.text('article figcaption'), 'The work: after the call at a.c:1, before that at a.c:3');
	assert.equal(await viewer.text('article mark'), '2 work();');
});

test("a finding with no site has its routine's busiest line", async viewer => {
	await viewer.open('siteless.html');
	assert.equal(await viewer.text('article mark'), '76 cell->fuel -= burnt;');
});

test('a click on a finding brings its window, source and figures into sight, and Back returns', async viewer => {
	const diagnosis = await cat('small.aims', 'tune/diagnosis');
	await viewer.open('small.html');
	await viewer.page.click('.finding');
	near(await viewer.window(), /time\/([\d.]+)-([\d.]+)\//.exec(diagnosis).slice(1).map(Number), 1e-9);
	assert.equal(await viewer.text('#selection mark'), '4 work();');
	for (const selector of ['#plot', '#selection', '#glance'])
		assert.ok(await viewer.isInSight(selector), selector);
	await viewer.back();
	assert.equal(await viewer.text('#path'), './');
});

test('a click on computing selects it, in sight, with its sampled routine and line', async viewer => {
	await viewer.open('mixed.html', '#time=0.004-0.005&rows=1-1&messages=off');
	await viewer.click(0.2, 0.3);
	assert.match(await viewer.text('#selection'), /^Computing on rank 1 runs solve 3 samples /);
	assert.equal(await viewer.text('#selection pre:first-of-type mark'), '4 x[i] += dt * v[i];');
	assert.ok(await viewer.isInSight('#selection'));
	await viewer.page.click('#selection >> text=Show in the call tree');
	assert.match(await viewer.text('#branch'), /^solve time 18 ms/);
});

test("the profile has all the file's rows, and no others", async viewer => {
	const [rows] = await tables('names.aims', 'profile');
	await viewer.open('names.html');
	assert.equal(rows.length, 40);
	sameRows(await valuesIn(viewer, '#profile'), rows.map(row =>
		[row.name, ns(row.self), row.percent, ns(row.time), row.calls]));
});

test('the strip has the phases and steps of the files, and leads to them', async viewer => {
	const [phases, steps] = await tables('mixed.aims', 'tune/phases', 'tally/steps');
	const phase = phases.find(row => row.steps), step = steps[2];
	await viewer.open('mixed.html');
	assert.match(await viewer.text('#phases .steps'),
		new RegExp(`^${phase.steps} steps of .*; hottest is ${phase.routine}`));
	await viewer.page.focus('#steps');
	await viewer.press('ArrowRight', 'ArrowRight', 'ArrowRight', 'Enter');
	assert.deepEqual(await viewer.page.locator('#step data').evaluateAll(all => all.map(({ value }) => Number(value))),
		[step.time, step.computing, step.waiting].map(ns));
	near(await viewer.window(), [step.start, step.start + step.time], 2e-9);
});

test('the call tree equals its file, zooms, and leads to the source and the timeline', async viewer => {
	const [paths] = await tables('mixed.aims', 'tally/calltree');
	await viewer.open('mixed.html', '#tab=tree');
	const shown = (await valuesIn(viewer, '#branches')).slice(1);
	const known = paths.map(row => [row.name, ns(row.inclusive), row.percent, ns(row.exclusive), row.calls].join());
	assert.ok(shown.length > 5 && shown.every(row => known.includes(row.join())), shown.join('\n'));
	const width = async () => (await viewer.page.locator('#flame [title^="solve"]').boundingBox()).width;
	const { width: whole } = await viewer.page.locator('#flame').boundingBox();
	near([await width() / whole], [paths.find(row => row.name === 'solve').percent / 100], 0.01);
	await viewer.page.click('#flame [title^="solve"]');
	assert.equal(await viewer.text('#branch pre:first-of-type mark'), '4 x[i] += dt * v[i];');
	near([await width()], [whole], 1);
	await viewer.page.click('#branch >> text=Show on the timeline');
	assert.equal(await viewer.text('#found'), '180 samples in the window');
	await viewer.go('#time=0.004-0.005&rows=2-2&messages=off&find=solve');
	assert.equal(await viewer.colour(0.05, 0.5), COLOURS.computing);
	assert.notEqual(await viewer.colour(0.165, 0.5), COLOURS.computing);
});

test('threads are folded under their node, and a click unfolds them', async viewer => {
	await viewer.open('mixed.html', '#time=0.003-0.004&rows=0-0&messages=off&path=off');
	assert.equal(await viewer.colour(0.21, 0.85), COLOURS.io);
	assert.notEqual(await viewer.colour(0.31, 0.6), await viewer.colour(0.21, 0.6));
	assert.match(await viewer.hover(0.25, 0.85), /^The further threads of rank 0/);
	await viewer.click(0.25, 0.85);
	assert.equal(await viewer.colour(0.21, 0.6), COLOURS.io);
	assert.match(await viewer.hover(0.25, 0.6), /^fsync on rank 0, thread 1 start 0.0032 s lasts 120 µs/);
});

test('the tabs of threads, files and memory have the figures of their files', async viewer => {
	const [threads, files, memory] = await tables('mixed.aims', 'tally/threads', 'tally/io', 'tally/memory');
	await viewer.open('mixed.html');
	await viewer.page.click('nav >> text=Threads');
	sameRows(await valuesIn(viewer, '#threads'), threads.map(row =>
		[row.name ? `${row.thread} (${row.name})` : String(row.thread),
			...[row.life, row.busy, row.calls, row.waiting, row.idle].map(ns)]));
	await viewer.page.click('nav >> text=Files');
	sameRows(await valuesIn(viewer, '#files'),
		files.map(row => [row.file, row.op, ns(row.time), row.transfers, row.bytes || null, row.rate, row.nodes]));
	await viewer.page.click('nav >> text=Memory');
	sameRows(await valuesIn(viewer, '#memory'), memory.map(row =>
		[String(row.node), row.first, row.peak, row.last, row.growth || null, row.rate || null, row.routine]));
	assert.match(await viewer.text('#memory-legend'), /^rank 1, the largest/);
});

test('a finding about memory leads to that tab', async viewer => {
	await viewer.open('mixed.html');
	await viewer.page.locator('article:has-text("Memory grows") >> text=Show the memory').dispatchEvent('click');
	assert.ok(await viewer.isInSight('#curves'));
	assert.equal(await viewer.page.locator('article:has-text("uneven work") >> text=Show the memory').count(), 0);
});

test('a command in a sentence is set as code', async viewer => {
	await viewer.open('hung.html');
	assert.equal(await viewer.text('article p:has-text("Try:") code'), 'now');
	assert.doesNotMatch(await viewer.text('article'), /`/);
});

test('a phase too narrow for a word has none', async viewer => {
	await viewer.open('flame.html');
	const labels = await viewer.page.locator('#phases button').allInnerTexts();
	assert.deepEqual(labels.map(text => text.split(' ')[0]), ['start-up', '200', '']);
	assert.match(await viewer.page.getAttribute('#phases button:last-child', 'title'), /shut-down/);
});

test('a method is named by its class, and on a phone no name is cut off', async viewer => {
	await viewer.page.setViewportSize({ width: 320, height: 640 });
	await viewer.open('methods.html');
	const whole = name => viewer.page.locator(name).evaluateAll(cells =>
		cells.filter(cell => [cell, ...cell.querySelectorAll('*')].every(part => part.scrollWidth <= cell.clientWidth))
			.map(cell => cell.querySelector('[title]').textContent));
	const names = ['HalfNeighbourListWithGhosts::build', 'Pair::add'];
	assert.deepEqual(await whole('#profile td:first-child'), names);
	assert.equal(await viewer.page.getAttribute('#profile tr:last-child button', 'title'), 'md::Pair::add');
	await viewer.go('#tab=tree');
	assert.deepEqual(await whole('#branches td:first-child'), ['all threads', ...names]);
});

test('of very many files, the costliest are shown', async viewer => {
	await viewer.open('files.html', '#tab=files');
	assert.equal(await viewer.text('#files tbody td'), 'f2999');
	assert.equal(await viewer.text('#files p'), 'tally/io has 1,976 more.');
});

/** The lengths of the two runs of a picture, by their figures; each is drawn as wide as that. */
async function lengthsOfPair(viewer, selector) {
	const pair = viewer.page.locator(selector).first();
	const times = await pair.locator('data').evaluateAll(all => all.map(({ value }) => Number(value)));
	const widths = await pair.locator('canvas').evaluateAll(all => all.map(({ clientWidth }) => clientWidth));
	near([widths[1] / widths[0]], [times[1] / times[0]], 0.01);
	return times;
}

test('a finding is shown as predicted beside as measured', async viewer => {
	const [[{ whatif }]] = await tables('small.aims', 'tune/findings');
	const spans = (await tables('small.aims', 'info', `whatif/${whatif}/info`)).map(({ span }) => ns(span));
	await viewer.open('small.html');
	await viewer.page.click('text=Compare with the prediction');
	assert.ok(spans[1] < 0.9 * spans[0] && await viewer.isInSight('.prediction'));
	assert.deepEqual(await lengthsOfPair(viewer, '.prediction .pair'), spans);
	assert.ok((await viewer.text('.prediction code')).includes(`whatif/${whatif}/view/index.html`));
});

test('the page of two runs has the sentences and the figures of diff/', async viewer => {
	const runs = ['mixed.aims', 'even.aims'], folder = 'diff/mixed/even';
	const [profile, ...infos] = await tables(runs, `${folder}/profile`, 'mixed/info', 'even/info');
	await viewer.open('diff.html');
	assert.equal(await viewer.text('#summary'), (await cat(...runs, `${folder}/summary`)).replace(/\s+/g, ' ').trim());
	assert.deepEqual(await lengthsOfPair(viewer, '.pair'), infos.map(({ span }) => ns(span)));
	sameRows(await valuesIn(viewer, '#profile'), profile.map(row =>
		[row.name, ...[row.time_a, row.time_b, row.change].map(ns), row.percent, row.calls_a, row.calls_b]));
});

test('a button switches to the dark theme, and the canvases follow', async viewer => {
	const brightness = () => viewer.page.evaluate(() =>
		parseInt(getComputedStyle(document.body).backgroundColor.slice(4)));
	await viewer.open('small.html', '#messages=off&find=allred');
	const [light, pale] = [await brightness(), await viewer.colour(0.01, 0.1)];
	await viewer.page.click('#theme');
	assert.ok(light > 200 && await brightness() < 50);
	assert.ok(pale > '#c0' && await viewer.colour(0.01, 0.1) < '#50');
});

test('at 320 pixels no view scrolls sideways, and the tabs keep to one line', async viewer => {
	await viewer.page.setViewportSize({ width: 320, height: 640 });
	const overflow = () => viewer.page.evaluate(() =>
		document.documentElement.scrollWidth - document.documentElement.clientWidth);
	for (const [file, ...clicks] of [['diff.html', 'h1'], ['killed.html', '#zoom-in'], ['mixed.html', '.finding',
		'text=Compare with', ...['Call tree', 'Threads', 'Files', 'Memory'].map(tab => `nav >> text=${tab}`)]]) {
		await viewer.open(file);
		for (const selector of clicks) {
			await viewer.page.locator(selector).first().click();
			await viewer.settled();
			assert.equal(await overflow(), 0, `${file}: ${selector}`);
		}
	}
	const tops = await viewer.page.locator('nav button').evaluateAll(tabs => tabs.map(tab => tab.offsetTop));
	assert.deepEqual(tops, Array(5).fill(tops[0]));
});
