// Shell scripts stand in for the binaries. SHIM_NODE names another Node to run the shim on.
'use strict';

const assert = require('node:assert/strict');
const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { describe, test } = require('node:test');
const { TARGETS, pack, writeLauncher } = require('../scripts/payload');

const NODE = process.env.SHIM_NODE || process.execPath;
const HAS_EXECVE = execFileSync(NODE, ['-p', 'typeof process.execve'], { encoding: 'utf8' }).trim() === 'function';
const NO_EXECVE = 'delete process.execve;';
const WAIT = 'echo ready; while :; do sleep 0.05; done';

const pretend = (platform, arch) =>
  `Object.defineProperties(process, { platform: { value: '${platform}' }, arch: { value: '${arch}' } });`;

async function install(t, body, padding = 0) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), 'shim test '));
  t.after(() => fs.rmSync(root, { recursive: true, force: true }));
  const [task, agentTemp, systemTemp] = ['task', 'agent', 'system'].map((name) => path.join(root, name));
  for (const folder of [agentTemp, systemTemp]) fs.mkdirSync(folder);
  const built = TARGETS.map((target) => {
    const script = `#!/bin/sh\n[ "$1" = task ] || exit 0\nbuild=${target.goos}/${target.goarch}\n${body}\nexit\n`;
    return { ...target, bytes: Buffer.from(script + '#'.repeat(padding)) };
  });
  writeLauncher(task, 'Sample', await pack(built, 4, path.join(root, 'cache')));

  function start({ preload = '', env = {} } = {}) {
    const setup = path.join(fs.mkdtempSync(path.join(root, 'preload')), 'setup.js');
    fs.writeFileSync(setup, preload);
    const shim = spawn(NODE, ['--require', setup, path.join(task, 'shim.js')], {
      env: { PATH: process.env.PATH, AGENT_TEMPDIRECTORY: agentTemp, TMPDIR: systemTemp, ...env },
    });
    t.after(() => shim.kill());
    let output = '';
    for (const stream of [shim.stdout, shim.stderr]) stream.on('data', (chunk) => (output += chunk));
    const done = once(shim, 'close').then(([code, signal]) => ({ code, signal, output: output.trim() }));
    return { shim, ready: once(shim.stdout, 'data'), done };
  }
  return { task, agentTemp, systemTemp, built, start, run: (options) => start(options).done };
}

describe('shim', { skip: process.platform === 'win32', timeout: 300_000 }, () => {
  test('passes on the task, the environment and the exit code', async (t) => {
    const { run } = await install(t, 'echo "$* $INPUT_TEXT" >&2; exit 7');
    assert.deepEqual(await run({ env: { INPUT_TEXT: 'é\nb' } }), { code: 7, signal: null, output: 'task Sample é\nb' });
  });

  test('unpacks the right binary, whole, on each platform', async (t) => {
    const { run, built } = await install(t, 'echo $build $(wc -c <"$0")', 1_500_000);
    for (const [platform, arch, goos, goarch] of [
      ['linux', 'x64', 'linux', 'amd64'], ['linux', 'arm64', 'linux', 'arm64'],
      ['darwin', 'x64', 'darwin', 'amd64'], ['darwin', 'arm64', 'darwin', 'arm64'],
      ['win32', 'x64', 'windows', 'amd64'], ['win32', 'arm64', 'windows', 'amd64'],
    ]) {
      const { bytes } = built.find((target) => target.goos === goos && target.goarch === goarch);
      const { output } = await run({ preload: pretend(platform, arch) });
      assert.ok(output.split('\n').includes(`${goos}/${goarch} ${bytes.length}`), output);
    }
  });

  test('refuses an unsupported platform', async (t) => {
    const { code, output } = await (await install(t, '')).run({ preload: pretend('linux', 'arm') });
    assert.equal(code, 1);
    assert.match(output, /^##vso\[task.logissue type=error\]adoagent does not run on linux-arm\. .*linux-x64/);
  });

  test('reports a cut or missing archive', async (t) => {
    const { task, run } = await install(t, '');
    for (const damage of [(file) => fs.truncateSync(file, 20), fs.rmSync]) {
      for (const name of ['amd64.br', 'arm64.br']) damage(path.join(task, name));
      const { code, output } = await run();
      assert.equal(code, 1);
      assert.match(output, /type=error\]Cannot unpack .* downloads the task again/);
    }
  });

  for (const signal of ['INT', 'TERM']) {
    test(`passes on SIG${signal} and waits`, async (t) => {
      const script = `trap 'sleep 0.1; echo tidied; exit 3' ${signal}; ${WAIT}`;
      const { shim, ready, done } = (await install(t, script)).start();
      await ready;
      shim.kill(`SIG${signal}`);
      assert.deepEqual(await done, { code: 3, signal: null, output: 'ready\ntidied' });
    });
  }

  test('fails, and tidies up, when a signal ends the binary', async (t) => {
    const { run, agentTemp } = await install(t, 'kill -KILL $$');
    const { code, output } = await run({ preload: NO_EXECVE });
    assert.equal(code, 137);
    assert.match(output, /ended by SIGKILL/);
    assert.deepEqual(fs.readdirSync(agentTemp), []);
  });

  test('gives each run its own copy, and leaves the task folder alone', async (t) => {
    const { run, task } = await install(t, 'echo "$0"');
    const before = fs.statSync(task).mtimeMs;
    const runs = [...(await Promise.all([run(), run(), run()])), await run()];
    assert.deepEqual(runs.map(({ code }) => code), [0, 0, 0, 0]);
    assert.equal(new Set(runs.map(({ output }) => output)).size, 4);
    assert.equal(fs.statSync(task).mtimeMs, before);
  });

  test('moves on from a folder that cannot be written, or cannot run programs', async (t) => {
    const { run, agentTemp, systemTemp } = await install(t, 'echo "$0"');
    const neverExecutable = (prefix) => `const fs = require('fs'), write = fs.writeFileSync;
      fs.writeFileSync = (file, data, options) =>
        write(file, data, file.startsWith(${JSON.stringify(prefix)}) ? {} : options);`;
    const missing = { env: { AGENT_TEMPDIRECTORY: path.join(agentTemp, 'missing') } };
    for (const options of [missing, { preload: neverExecutable(agentTemp) }]) {
      const { code, output } = await run(options);
      assert.equal(code, 0);
      assert.ok(output.startsWith(systemTemp), output);
    }
    const { code, output } = await run({ preload: neverExecutable('/') });
    assert.equal(code, 1);
    assert.match(output, /type=error\]Cannot write and start adoagent in .*EACCES/);
    assert.deepEqual(fs.readdirSync(agentTemp), []);
  });

  test('removes its own old copies and nothing else', async (t) => {
    const { run, agentTemp } = await install(t, '');
    const folders = ['adoagent-bin-old', 'other-old', 'adoagent-bin-new'].map((name) => path.join(agentTemp, name));
    for (const folder of folders) fs.mkdirSync(folder);
    for (const folder of folders.slice(0, 2)) fs.utimesSync(folder, 0, 0);
    await run();
    assert.deepEqual(folders.map((folder) => fs.existsSync(folder)), [false, true, true]);
  });

  test('replaces itself where Node can', { skip: !HAS_EXECVE }, async (t) => {
    const { shim, done } = (await install(t, 'echo $$')).start();
    assert.equal((await done).output, String(shim.pid));
  });

  test('otherwise blanks its own environment', { skip: process.platform !== 'linux' }, async (t) => {
    const { start } = await install(t, `trap 'echo $TOKEN' INT; trap exit TERM; ${WAIT}`);
    const { shim, ready, done } = start({ preload: NO_EXECVE, env: { TOKEN: 'job-token' } });
    await ready;
    // A forwarded signal shows that the shim has finished starting the child.
    shim.kill('SIGINT');
    await once(shim.stdout, 'data');
    assert.match(fs.readFileSync(`/proc/${shim.pid}/environ`, 'latin1'), /^\0+$/);
    shim.kill('SIGTERM');
    assert.equal((await done).output, 'ready\njob-token');
  });
});
