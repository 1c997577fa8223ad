// usage: node api.js FOLDER. An API on the loopback: TLS with HTTP/1.1 and 2, and plain HTTP.
// It writes its ports to FOLDER/ports, and a line of JSON to FOLDER/requests for each request.
const crypto = require('crypto'), fs = require('fs')
const http = require('http'), http2 = require('http2'), net = require('net'), zlib = require('zlib')

const folder = process.argv[2]
const note = ({method, url, headers, httpVersion}, body) =>
  fs.appendFileSync(`${folder}/requests`, JSON.stringify({method, url, headers, httpVersion, body}) + '\n')
const pause = () => new Promise(resume => setTimeout(resume, 2))

let finishEvents
const routes = {
  echo: ({headers}, response) => response.writeHead(200, {'x-echo': headers.authorization}).end(headers.authorization),
  async drip({headers}, response) {
    for (const letter of headers.authorization)
      response.write(letter), await pause()
    response.end()
  },
  trailers({headers}, response, body) {
    response.write(body)
    response.addTrailers({'grpc-status': '0', 'x-echo': headers.authorization})
    response.end()
  },
  gzip: ({headers}, response) =>
    response.writeHead(200, {'content-encoding': 'gzip'}).end(zlib.gzipSync(headers.authorization ?? 'ZIPPED')),
  // As gRPC's servers do, it compresses if the client did.
  grpc: ({headers}, response) =>
    response.writeHead(200, {'grpc-encoding': headers['grpc-encoding']}).end(zlib.gzipSync(headers.authorization)),
  events(_, response) {
    response.write('data: first\n\n')
    finishEvents = () => response.end('data: last\n\n')
  },
  finish: (_, response) => (finishEvents(), response.end()),
  cut: (request, response) => response.write('PART', () => setTimeout(() => request.socket.destroy(), 50)),
  mirror: (_, response, body) => response.end(body),
  'test.Echo'({headers}, response, body) {
    response.writeHead(200, {'content-type': 'application/grpc'}).write(body)
    response.addTrailers({'grpc-status': '0', 'x-echo': headers.authorization})
    response.end()
  },
}

function serve(request, response) {
  const pieces = []
  let size = 0
  request.on('data', piece => request.url == '/count' ? size += piece.length : pieces.push(piece))
  request.on('end', () => {
    const body = Buffer.concat(pieces), route = routes[request.url.split(/[/?]/)[1]]
    note(request, body.subarray(0, 100).toString())
    route ? route(request, response, body) : response.end(`${size || 'HELLO'}\n`)
  })
}

// Sends the Authorization header as one message, and then the client's own bytes.
function upgrade(request, socket) {
  const accept = crypto.createHash('sha1')
    .update(request.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64')
  const message = Buffer.from(request.headers.authorization)
  note(request, '')
  socket.write('HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n' +
    `Sec-WebSocket-Accept: ${accept}\r\n\r\n`)
  socket.write(Buffer.concat([Buffer.from([0x81, message.length]), message]))
  socket.on('error', () => {}).pipe(socket)
}

const keys = {key: fs.readFileSync(`${folder}/server.key`), cert: fs.readFileSync(`${folder}/server.crt`)}
const secure = () => http2.createSecureServer({...keys, allowHTTP1: true}, serve).on('upgrade', upgrade)
const servers = [
  [secure(), '127.0.0.1'], [http.createServer(serve), '127.0.0.1'], [http2.createServer(serve), '127.0.0.1'],
  [secure(), '127.0.0.2'], [http.createServer(serve), '127.0.0.2'], [secure(), '127.0.0.3'],
  [net.createServer(socket => socket.on('error', () => {}).end('220 ready\r\n')), '127.0.0.1'],
]
Promise.all(servers.map(([server, host]) => new Promise(done =>
  server.listen({port: 0, host, backlog: 2048}, () => done(server.address().port)))))
  .then(ports => fs.writeFileSync(`${folder}/ports`, ports.join(' ') + '\n'))
