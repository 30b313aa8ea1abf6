// The timeline and what follows it. t/8100-page.sh makes the files that they open; ring.awk says what is in those.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { isChromium } from './browser.js';
import { COLOURS, cat, near, test } from './suite.js';

const MOUNTED = 'a mount/view/index.html';
const lacksMount = !existsSync(MOUNTED) && 'FUSE is not available';

/** A place in a node's row, of four, where no line or name is drawn. @param {number} node */
const rowOf = node => (node + 0.42) / 4;

test('each state is painted where it happens', async viewer => {
	await viewer.open('small.html', '#time=0.001-0.002&messages=off&path=off');
	assert.equal(await viewer.colour(0.5, rowOf(2)), COLOURS.computing);
	assert.equal(await viewer.colour(0.5, rowOf(3)), COLOURS.waiting);
	assert.equal(await viewer.colour(0.82, 3.5 / 4), COLOURS.receiving);
	assert.equal(await viewer.colour(0.99, 0.5 / 4), COLOURS.collective);
});

test('the wheel zooms around the mouse, dragging pans, and with Shift it selects', async viewer => {
	await viewer.open('small.html');
	await viewer.page.mouse.move(...await viewer.place(0.2, 0.5));
	await viewer.page.mouse.wheel(0, -200);
	await viewer.waitFor('#path', 'time/');
	near(await viewer.window(), [0.001, 0.006], 2e-5);
	await viewer.drag(0.6, 0.2);
	near(await viewer.window(), [0.003, 0.008], 2e-5);
	await viewer.page.keyboard.down('Shift');
	await viewer.drag(0.2, 0.6);
	await viewer.page.keyboard.up('Shift');
	near(await viewer.window(), [0.004, 0.006], 3e-5);
});

test('keys zoom and pan, in time and in nodes, and stop at the edges', async viewer => {
	await viewer.open('small.html');
	await viewer.press('+');
	assert.equal(await viewer.text('#path'), 'time/0.0025-0.0075/');
	await viewer.press('ArrowRight', ']', 'ArrowDown');
	assert.equal(await viewer.text('#path'), 'time/0.0035-0.0085/only/2-3/');
	await viewer.press('ArrowRight', 'ArrowRight', 'ArrowDown');
	assert.equal(await viewer.text('#path'), 'time/0.005-/only/2-3/');
	await viewer.press('0');
	assert.equal(await viewer.text('#path'), './');
});

test('Back undoes one move, and the page stays', async viewer => {
	await viewer.open('small.html');
	await viewer.press('+', ']');
	await viewer.drag(0.6, 0.2);
	await viewer.back();
	assert.equal(await viewer.text('#path'), 'time/0.0025-0.0075/only/1-2/');
	await viewer.back();
	await viewer.back();
	assert.equal(await viewer.text('#path'), './');
	await viewer.page.mouse.move(...await viewer.place(0.2, 0.5));
	await viewer.page.mouse.wheel(0, -200);
	await viewer.waitFor('#path', 'time/');
	await viewer.back();
	assert.equal(await viewer.text('#path'), './');
});

test('buttons zoom', async viewer => {
	await viewer.open('small.html');
	for (const id of ['#zoom-in', '#zoom-in', '#zoom-out', '#fewer-rows'])
		await viewer.page.click(id);
	assert.equal(await viewer.text('#path'), 'time/0.0025-0.0075/only/1-2/');
});

test('two fingers zoom, and each keeps its moment', async viewer => {
	await viewer.open('small.html');
	const session = await viewer.page.context().newCDPSession(viewer.page);
	for (const [type, ...places] of [['touchStart', 0.4, 0.6], ['touchMove', 0.3, 0.7], ['touchMove', 0.1, 0.9],
		['touchEnd']]) {
		const points = await Promise.all(places.map(across => viewer.place(across, 0.5)));
		await session.send('Input.dispatchTouchEvent',
			{ type, touchPoints: points.map(([x, y], id) => ({ x, y, id })) });
	}
	near(await viewer.window(), [0.00375, 0.00625], 3e-5);
}, !isChromium && 'only Chromium can be given fingers');

test('keys reach each event, a message, a cell of the matrix and a row of the profile', async viewer => {
	await viewer.open('small.html', '#time=0.001-0.002&rows=2-3');
	await viewer.press('e', 'e');
	assert.match(await viewer.text('#selection'), /^MPI_Bsend on node 2 start 0.0018 s/);
	await viewer.press('e', 'e', 'E');
	assert.match(await viewer.text('#selection'), /^MPI_Recv on node 2 start 0.00181 s/);
	await viewer.press('M');
	assert.match(await viewer.text('#selection'), /^Message from node 2 to node 3 /);
	await viewer.page.focus('#profile button');
	await viewer.press('Tab', 'Enter');
	assert.equal(await viewer.page.inputValue('#find'), (await viewer.rows('#profile'))[1][0]);
	await viewer.press('Tab', 'Tab', 'Tab', 'Enter');
	assert.equal(await viewer.text('#cell'), 'node 2 to node 3: 4.1 kB in 1 message');
	await viewer.press('ArrowDown');
	assert.equal(await viewer.text('#cell'), 'node 3 to node 3: 0 bytes in 0 messages');
});

test('the clock has the digits to show each step', async viewer => {
	await viewer.open('rare.html');
	const shown = [];
	for (let step = 0; step < 3; step++) {
		await viewer.press('.');
		shown.push(await viewer.text('#clock'));
	}
	assert.deepEqual(shown, ['0.099999 s', '0.1 s', '0.199999 s']);
});

test('hovering gives a call with its wait and its message', async viewer => {
	await viewer.open('small.html', '#time=0.001-0.002&messages=off');
	assert.equal(await viewer.hover(0.5, rowOf(3)), 'MPI_Recv on node 3 start 0.00121 s lasts 640 µs ' +
		'waits 590 µs for node 2 (late-sender) recv 4.1 kB, from node 2, tag 7, on world site ring.c:6');
	assert.match(await viewer.hover(0.5, rowOf(2)), /^work on node 2 kind region start 0.001 s lasts 800 µs/);
});

test('a click shows the source line, and a message is followed to its other end and back', async viewer => {
	await viewer.open('small.html', '#time=0.001-0.002&rows=3-3');
	await viewer.click(0.4, 0.7);
	assert.equal(await viewer.text('#selection mark'), '6 MPI_Recv(&left); /* </script> */');
	await viewer.page.click('text=Follow to the send on node 2');
	assert.match(await viewer.text('#selection'), /^MPI_Bsend on node 2 start 0.0018 s/);
	assert.equal(await viewer.text('#path'), 'time/0.001-0.002/only/2/');
	await viewer.press('f');
	assert.match(await viewer.text('#selection'), /^MPI_Recv on node 3 start 0.00121 s/);
});

test('an arrow can be picked', async viewer => {
	await viewer.open('small.html', '#time=0.001-0.002');
	await viewer.click(0.825, 3 / 4);
	assert.match(await viewer.text('#selection'), /^Message from node 2 to node 3 size 4.1 kB tag 7 .* after 50 µs/);
});

test('finding counts the matches, pales the rest, and steps through them', async viewer => {
	await viewer.open('small.html', '#messages=off');
	await viewer.press('/');
	await viewer.page.keyboard.type('allred');
	assert.equal(await viewer.text('#found'), '40 in the window');
	assert.equal(await viewer.colour(0.05, rowOf(0)), COLOURS.waiting);
	assert.notEqual(await viewer.colour(0.05, rowOf(3)), COLOURS.waiting);
	await viewer.press('Enter', 'Enter', 'Enter');
	assert.match(await viewer.text('#selection'), /^MPI_Allreduce on node 3 start 0.00085 s/);
	await viewer.press('Shift+Enter');
	assert.match(await viewer.text('#selection'), /^MPI_Allreduce on node 1 start 0.00026 s/);
});

test('stepping and scrubbing move the nodes, their states and their queues', async viewer => {
	await viewer.open('small.html');
	assert.equal(await viewer.text('#moment'), '4 computing. No message is unreceived.');
	await viewer.page.click('#forward');
	assert.equal(await viewer.text('#clock'), '0.20 ms');
	assert.match(await viewer.text('#moment'), /^1 computing, 3 sending\. 3 messages unreceived/);
	await viewer.page.fill('#scrubber', '0.55');
	assert.equal(await viewer.text('#clock'), '5.50 ms');
	assert.equal(await viewer.text('#moment'),
		'1 computing, 3 waiting. 1 message unreceived; the longest queue is 1, at node 2.');
	await viewer.page.click('#back');
	assert.equal(await viewer.text('#clock'), '5.26 ms');
	const picture = () => viewer.page.locator('#nodes').evaluate(canvas => canvas.toDataURL());
	const ring = await picture();
	await viewer.page.click('#layouts >> text=grid');
	await viewer.settled();
	assert.notEqual(await picture(), ring);
});

test('the moment counts a node that has not yet started', async viewer => {
	await viewer.open('flame.html');
	assert.match(await viewer.text('#moment'), /^1 in other calls, 1 not running\./);
});

test('playing moves on until it is paused, turns the window over, and stops at the end', async viewer => {
	await viewer.open('small.html', '#time=0.004-0.008');
	await viewer.page.click('#play');
	await viewer.page.waitForFunction(() => parseFloat(document.getElementById('clock').textContent) > 4.02);
	await viewer.page.click('#play:text("Pause")');
	const paused = await viewer.text('#clock');
	assert.equal(await viewer.text('#clock'), paused);
	await viewer.page.selectOption('#speed', '10');
	await viewer.page.click('#play');
	await viewer.waitFor('#clock', '10.000 ms');
	assert.equal(await viewer.text('#play'), 'Play');
	assert.equal(await viewer.text('#path'), 'time/0.006-/');
});

test('the profile and the matrix follow the window', async viewer => {
	await viewer.open('small.html');
	assert.equal(await viewer.text('#scope'), 'The whole run (10 ms) of all nodes, as in the folder ./');
	assert.match(await viewer.text('#profile'), / work 14 ms 35.00% 14 ms 40 /);
	assert.match(await viewer.text('#traffic'), /^164 kB in 40 messages/);
	await viewer.open('small.html', '#time=0.0015-0.003&rows=2-3');
	assert.match(await viewer.text('#profile'), / work 1.3 ms 43.33% 1.3 ms 3 MPI_Recv 1.09 ms 36.33% 1.09 ms 4 /);
	assert.match(await viewer.text('#traffic'), /^12.3 kB in 3 messages/);
	await viewer.page.locator('#matrix').hover({ position: { x: 240, y: 170 } });
	assert.equal(await viewer.text('#cell'), 'node 2 to node 3: 8.19 kB in 2 messages');
});

test('corrected times are those of corrected/, and the address brings the whole view back', async viewer => {
	const info = await cat('small.aims', 'corrected/info');
	const span = Number(/^span\s+(\S+)/m.exec(info)[1]);
	await viewer.open('small.html');
	await viewer.page.click('#timings >> text=corrected');
	await viewer.press('+', ']');
	assert.ok(span < 0.01);
	near(await viewer.window(), [span / 4, 3 * span / 4], 2e-9);
	await viewer.click(0.1, 0.35);
	await viewer.page.waitForFunction(() => location.hash.includes('pick='));
	const state = () => Promise.all(['#path', '#clock', '#selection', '#profile'].map(id => viewer.text(id)));
	const before = await state();
	assert.match(before[0], /^corrected\/time\/.*\/only\/1-2\/$/);
	await viewer.open('small.html', await viewer.page.evaluate(() => location.hash));
	assert.deepEqual(await state(), before);
});

test('nonsense in the address is passed over', async viewer => {
	await viewer.open('small.html', '#time=9e99-x&rows=7-2&times=<b>&pick=call_99_1_1&finding=0.5&speed=-1&at=%ff');
	assert.equal(await viewer.text('#path'), './');
});

test('names stay text', async viewer => {
	await viewer.open('hostile.html');
	assert.equal(await viewer.text('#title'), '<b>program');
	await viewer.click(0.3, 0.4);
	assert.ok((await viewer.text('#selection')).startsWith('</script><img/src=x/onerror=alert(1)>&amp;"]]><!--\\377'));
	await viewer.page.click('nav >> text=Call tree');
	await viewer.page.click('#flame button:last-child');
	assert.equal(await viewer.page.locator('img, i, h1 b').count(), 0);
	await viewer.open('hostile-diff.html');
	assert.match(await viewer.text('#profile'), /<img\/src=x/);
	assert.equal(await viewer.page.locator('img, i').count(), 0);
});

test('a trace of one event, or of none, gives a page that works', async viewer => {
	for (const [file, extent] of [['one.html', '1 node, 0 s, 1 event'], ['none.html', '0 nodes, 0 s, 0 events']]) {
		await viewer.open(file);
		await viewer.click(0.5, 0.5);
		await viewer.press('+', '-', ']', 'ArrowLeft', '.', ' ', 'c', 'e', 'm', 't');
		assert.equal(await viewer.text('#extent'), extent);
		assert.doesNotMatch(await viewer.text('body'), /NaN|undefined|Infinity/);
	}
});

test('a rare long wait is marked though it is far narrower than a pixel', async viewer => {
	await viewer.open('rare.html', '#messages=off&path=off');
	assert.equal(await viewer.colour(0.5, 0.75), COLOURS.waiting);
	assert.equal(await viewer.colour(0.4, 0.75), COLOURS.computing);
	assert.match(await viewer.hover(0.5, 0.75), /waits 1 ms for node 0/);
});

test('in a mount, zooming loads detail down to single events, for both kinds of time', async viewer => {
	await viewer.open(MOUNTED, '#messages=off');
	assert.match(await viewer.text('#detail'), /^A summary.* Zoom in for more/);
	await viewer.press(...'++++');
	assert.equal(await viewer.text('#detail'), 'Every event.');
	await viewer.press(...'+++++');
	await viewer.go('#time=0.5-0.501&messages=off');
	assert.match(await viewer.hover(0.5, 3.6 / 16), /^MPI_Recv on node 3 start 0.50021 s lasts 640 µs waits 590 µs/);
	const path = await viewer.text('#path');
	assert.equal(path, `${process.cwd()}/a mount/time/0.5-0.501/`);
	assert.ok(existsSync(`${path}profile`));
	await viewer.press('c');
	assert.equal(await viewer.text('#detail'), 'Every event.');
	assert.match(await viewer.text('#path'), /a mount\/corrected\/time\//);
}, lacksMount);

test('in a mount, finding goes down to a single mark', async viewer => {
	await viewer.open(MOUNTED, '#find=checkpoint');
	await viewer.press('/', 'Enter');
	await viewer.waitFor('#selection', 'checkpoint on node 0');
	assert.match(await viewer.text('#selection'), /start 0.777 s/);
}, lacksMount);
