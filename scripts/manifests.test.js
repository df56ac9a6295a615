'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { createRequire } = require('node:module');
const path = require('node:path');
const { test } = require('node:test');
const base = require('../vss-extension.json');
const { derive, derivedGuid, readTasks } = require('./manifests');

const ROOT = path.join(__dirname, '..');
const SCHEMA = path.join(ROOT, '../shared/azure-devops-data/schema/tasks.schema.json');
const TASK = {
  id: '0b0e8c0a-51f4-4a53-9d0c-6f1d1c7a2e11',
  name: 'Sample',
  friendlyName: 'A friendly name of just forty characters',
  version: { Major: 2, Minor: 0, Patch: 0 },
};

const sample = (options) => derive(base, [TASK], options).tasks.get('Sample');

test('by default a task keeps its identity', () => {
  const { id, name, friendlyName } = sample({});
  assert.deepEqual([id, name, friendlyName], [TASK.id, TASK.name, TASK.friendlyName]);
});

test('a suffix renames the extension and its tasks', () => {
  const { extension, tasks } = derive(base, [TASK], { suffix: 'Trial' });
  assert.equal(extension.id, 'adoagent-trial');
  assert.deepEqual(extension.contributions.map(({ properties }) => properties.name), ['Sample']);
  assert.equal(tasks.get('Sample').name, 'SampleTrial');
  assert.equal(tasks.get('Sample').friendlyName, 'A friendly name of just forty ch (Trial)');
});

test('each publisher and suffix has its own lasting GUID', () => {
  const variants = [{}, { suffix: 'a' }, { suffix: 'b' }, { publisher: 'team' }, { publisher: 'team', suffix: 'a' }];
  assert.equal(new Set(variants.map((options) => sample(options).id)).size, variants.length);
  assert.equal(sample({ publisher: 'Team', suffix: 'A', version: '9.9.9' }).id, derivedGuid(TASK.id, 'team/a'));
  // The example in RFC 9562.
  const guid = derivedGuid('6ba7b810-9dad-11d1-80b4-00c04fd430c8', 'www.example.com');
  assert.equal(guid, '2ed6657d-e927-568b-95e1-2665a8aea6a2');
});

test('a task keeps its major version, and the rest rises with the release', () => {
  assert.deepEqual(sample({ version: '0.9.4' }).version, { Major: 2, Minor: 9, Patch: 4 });
  assert.deepEqual(sample({ version: '1.0.0' }).version, { Major: 2, Minor: 1000, Patch: 0 });
});

test('a bad value is refused by name', () => {
  assert.throws(() => sample({ suffix: 'my trial' }), /SUFFIX/);
  assert.throws(() => sample({ publisher: 'Our Team' }), /PUBLISHER/);
  assert.throws(() => sample({ version: 'v1.2' }), /VERSION/);
});

test('every task starts the shim', () => {
  for (const { execution } of readTasks(ROOT)) {
    assert.deepEqual(Object.keys(execution).sort(), ['Node16', 'Node20_1', 'Node24']);
    for (const { target } of Object.values(execution)) assert.equal(target, 'shim.js');
  }
});

test('every task fits the published schema', { skip: !fs.existsSync(SCHEMA) && 'the schema is not here' }, () => {
  const Ajv = createRequire(path.join(ROOT, '.tools/validator/package.json'))('ajv-draft-04');
  // The schema's patterns are not written for Unicode mode, and it has keywords of its own.
  const validate = new Ajv({ allErrors: true, strict: false, unicodeRegExp: false }).compile(require(SCHEMA));
  const tasks = readTasks(ROOT);
  for (const task of [...tasks, ...derive(base, tasks, { suffix: 'Trial' }).tasks.values()]) {
    assert.ok(validate(task), `${task.name}: ${JSON.stringify(validate.errors, null, 2)}`);
  }
  assert.equal(validate({ ...tasks[0], execution: { Node24: {} } }), false);
});
