// What both of the npm package's roles share. peer_test.go describes the job and the reports.
const assert = require("node:assert");

/** @typedef {{from: string, to: string, text: string}} Message */

/** @type {{address: string, account: string, password: string, messages: Message[]}} */
exports.job = JSON.parse(process.argv[2]);

/** @param {{kind: string, id?: string, number?: string, text?: string, part?: number}} line */
exports.report = (line) => console.log(JSON.stringify(line));

/** @param {import("smpp").PDU} answer */
exports.mustSucceed = (answer) => assert.equal(answer.command_status, 0);

/** @param {() => void} finish is called when standard input ends */
exports.atEnd = (finish) => process.stdin.on("end", finish).resume();
