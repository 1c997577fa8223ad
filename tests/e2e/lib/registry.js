// usage: registry.js PORT TARBALL COMMAND...
// Serves one package, as a registry would, for as long as COMMAND runs. Another server, on the next
// port, says so if anyone reaches it.
const [port, tarball, program, ...words] = process.argv.slice(2)
const { createServer } = require('http')

createServer((_, reply) => reply.end(require('fs').readFileSync(tarball))).listen(+port, () =>
  createServer((_, reply) => reply.end(console.log('the other server was reached'))).listen(+port + 1, () =>
    require('child_process').spawn(program, words, { stdio: 'inherit' }).on('exit', process.exit)))
