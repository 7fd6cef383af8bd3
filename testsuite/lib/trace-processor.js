// node trace-processor.js ENGINE TRACE QUERY...: loads a trace into Perfetto's trace processor, and prints the rows
// of each query, which must have one column of text. ENGINE is the directory of the WebAssembly build that Perfetto's
// UI runs in a web worker, so this script plays the worker's surroundings.
const fs = require('fs'), vm = require('vm');
const [engine, trace, ...queries] = process.argv.slice(2);

// From trace_processor.proto.
const APPEND_TRACE_DATA = 1, FINALIZE_TRACE_DATA = 2, QUERY = 3;
const STREAM_MESSAGE = 1, RPC_METHOD = 2, RPC_TRACE_DATA = 101, RPC_QUERY = 103, RPC_APPEND_RESULT = 201;
const RPC_QUERY_RESULT = 203, QUERY_SQL = 1, RESULT_ERROR = 2, RESULT_BATCH = 3, BATCH_STRINGS = 5;

const varint = n => n < 128 ? [n] : [n % 128 + 128, ...varint(Math.floor(n / 128))];
const sized = (field, bytes) => Buffer.concat([Buffer.from([...varint(field * 8 + 2), ...varint(bytes.length)]), bytes]);

// Returns the contents of the fields with that number. The replies have only varints and sized fields.
function fields(bytes, wanted) {
    const found = [];
    let at = 0;
    const next = () => bytes[at] < 128 ? bytes[at++] : bytes[at++] - 128 + 128 * next();
    while (at < bytes.length) {
        const tag = next(), value = next();
        if (tag % 8 == 2 && tag >> 3 == wanted) found.push(bytes.subarray(at, at + value));
        if (tag % 8 == 2) at += value;
    }
    return found;
}

function check(result) {
    for (const error of fields(result, RESULT_ERROR))
        if (error.length) throw new Error(error.toString());
}

function converse() {
    const replies = [], port = {postMessage: bytes => replies.push(Buffer.from(bytes))};
    self.onmessage({data: port});
    function call(method, argument = Buffer.alloc(0)) {
        const request = Buffer.concat([Buffer.from([RPC_METHOD * 8, method]), argument]);
        port.onmessage({data: sized(STREAM_MESSAGE, request)});
        return fields(Buffer.concat(replies.splice(0)), STREAM_MESSAGE);
    }
    fields(call(APPEND_TRACE_DATA, sized(RPC_TRACE_DATA, fs.readFileSync(trace)))[0], RPC_APPEND_RESULT).forEach(check);
    call(FINALIZE_TRACE_DATA);
    for (const query of queries)
        for (const reply of call(QUERY, sized(RPC_QUERY, sized(QUERY_SQL, Buffer.from(query))))) {
            const [result] = fields(reply, RPC_QUERY_RESULT);
            check(result);
            for (const strings of fields(result, RESULT_BATCH).flatMap(batch => fields(batch, BATCH_STRINGS)))
                fs.writeFileSync(1, strings.map(byte => byte || 10));
        }
}

globalThis.self = globalThis;
self.location = {href: ''};
self.importScripts = console.warn = () => {};
self.XMLHttpRequest = class {
    open(method, name) { this.response = fs.readFileSync(`${engine}/${name}`); }
    send() {}
};
vm.runInThisContext(fs.readFileSync(`${engine}/engine_bundle.js`, 'utf8'));
setTimeout(converse); // once the engine has initialised itself
