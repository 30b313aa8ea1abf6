// Copies of pages that hold a summary, and killed runs. wide.html is 512 nodes of ring.awk; killed.html and stuck.html
// are a long and a short run of mixed.awk.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { copyFileSync } from 'node:fs';
import { COLOURS, ns, tables, test, valuesIn } from './suite.js';

test('a summary holds the window of each finding, and a typical step, in full', async viewer => {
	const [findings] = await tables('wide.aims', 'tune/findings');
	await viewer.open('wide.html');
	assert.match(await viewer.text('#detail'), /^A summary/);
	for (const index of findings.keys()) {
		await viewer.page.locator('.finding').nth(index).click();
		assert.match(await viewer.text('#detail'), /^Every event/);
		assert.doesNotMatch(await viewer.text('#scope'), /wider/);
	}
	await viewer.page.click('#closeups >> text=/^step/');
	const [from] = await viewer.window();
	await viewer.go(`#time=${from + 0.0004}-${from + 0.0006}`);
	assert.match(await viewer.text('#detail'), /^Every event/);
	assert.match(await viewer.text('#moment'), /^1 computing, 511 waiting\. 1 message unreceived/);
});

test('a node is reached by its number, and its calls can be read there', async viewer => {
	await viewer.open('wide.html');
	await viewer.page.click('#closeups >> text=/^step/');
	await viewer.press('g');
	await viewer.page.keyboard.type('301');
	await viewer.press('Enter');
	assert.match(await viewer.text('#path'), /only\/297-304\/$/);
	assert.match(await viewer.hover(0.5, 4.8 / 8), /^MPI_\w+ on node 301 start /);
	await viewer.page.fill('#goto', '512');
	await viewer.press('Enter');
	assert.equal(await viewer.page.locator('#goto').evaluate(field => field.validationMessage),
		'This page has no node 512.');
});

test('elsewhere it gives no figure of a moment, and the command that makes the page of the window', async viewer => {
	await viewer.open('wide.html', '#time=0.020205-0.020207&rows=100-103');
	assert.match(await viewer.text('#scope'), /^A wider window.* as in the folder time\/[\d.-]+\/only\/96-103\/ /);
	assert.doesNotMatch(await viewer.hover(0.5, 0.4), /%/);
	assert.match(await viewer.text('#moment'), /A summary knows no single moment/);
	copyFileSync('wide.aims', 'trace.aims');
	execFileSync('sh', ['-c', await viewer.text('#command')]);
	await viewer.open('window.html');
	assert.match(await viewer.text('#detail'), /^Every event/);
	assert.deepEqual(await valuesIn(viewer, '#profile'), [['MPI_Bsend', 8000, 100, 8000, 4]]);
});

test('a close look at a summary shows a mix as stripes, and not as its main state', async viewer => {
	const coloursAcross = async () => new Set(await Promise.all(
		Array.from({ length: 20 }, (_, pixel) => viewer.colour(0.5 + pixel / 780, 0.25))));
	await viewer.open('wide.html', '#time=0.020205-0.020207&messages=off&path=off');
	assert.match(await viewer.text('#detail'), /^A summary: stripes are/);
	const mix = await coloursAcross();
	assert.ok(mix.has(COLOURS.sending) && mix.size > 1, [...mix].join());
	await viewer.go('#time=0.020105-0.020107&messages=off&path=off');
	assert.deepEqual([...await coloursAcross()], [COLOURS.computing]);
});

test('the legend has the states that the run has', async viewer => {
	for (const file of ['small.html', 'wide.html']) {
		await viewer.open(file);
		assert.equal(await viewer.text('#legend'), 'computing collective sending receiving waiting');
	}
});

test('a summary of a killed run shows the calls that never returned, and holds its end in full', async viewer => {
	await viewer.open('killed.html', '#messages=off&path=off');
	assert.equal(await viewer.colour(0.995, 0.52), COLOURS.unfinished);
	await viewer.page.click('#closeups >> text=the end');
	await viewer.click(0.9, 5.5 / 24);
	assert.match(await viewer.text('#selection'), /^MPI_Recv on rank 5, never returned .* lasts at least 5 ms/);
	assert.match(await viewer.text('#moment'), /^23 never returned, 1 not running\./);
});

test('a call that never returned can be seen and selected, however short it is', async viewer => {
	await viewer.open('stuck.html', '#messages=off&path=off');
	assert.match(await viewer.text('#legend'), /never returned$/);
	assert.equal(await viewer.colour(0.9, 1.6 / 4), COLOURS.unfinished);
	assert.equal(await viewer.colour(30.1 / 35.1, 0.2 / 4), COLOURS.unfinished);
	await viewer.click(30.1 / 35.1 + 0.004, 0.2 / 4);
	assert.match(await viewer.text('#selection'), /^MPI_Recv on rank 0, never returned .* with rank 1, tag 9/);
	assert.equal(await viewer.text('#selection pre mark'), '21 MPI_Recv(right);');
});

test('a search finds the site that the diagnosis names, and a whole name finds only itself', async viewer => {
	for (const [name, nodes, steps] of [['stuck', 4, 30], ['killed', 24, 300]]) {
		await viewer.open(`${name}.html`);
		const [, site] = /in MPI_Recv at ([\w.:]+\d)/.exec(await viewer.text('#warnings'));
		for (const [text, count] of [[site, nodes], ['MPI_Send', nodes * steps], ['_send', 2 * nodes * steps]]) {
			await viewer.page.fill('#find', text);
			assert.equal(await viewer.text('#found'), `${count.toLocaleString('en')} in the window`);
		}
	}
});

test('the page of a trace with gaps is of its last window, and its call tree of the whole run', async viewer => {
	await viewer.open('gaps.html');
	assert.match(await viewer.text('#warnings'), /passed its limit, so this page is of its last window/);
	const [window, whole] = await tables('gaps.aims', `${await viewer.text('#scope code')}profile`, 'profile');
	const [[name, self]] = await valuesIn(viewer, '#profile'), inWhole = whole.find(row => row.name === name);
	assert.deepEqual([name, self], [window[0].name, ns(window[0].self)]);
	assert.ok(ns(inWhole.self) > self);
	await viewer.page.click('nav >> text=Call tree');
	assert.equal((await valuesIn(viewer, '#branches')).find(row => row[0] === name)[1], ns(inWhole.time));
});
