// Starts a PLC directory, a PDS and an AppView, and writes their URLs to the file named as its argument.
// Run it in the folder that holds node_modules, with DB_POSTGRES_URL naming an empty database.
import dns from 'node:dns'
import { renameSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import net from 'node:net'
import { pathToFileURL } from 'node:url'

// These servers would listen on every interface, and have no setting against it.
const listenAnywhere = net.Server.prototype.listen
net.Server.prototype.listen = function (where, ...rest) {
  const options = typeof where === 'object' ? where : { port: where }
  const callbacks = rest.filter((argument) => typeof argument === 'function')
  return listenAnywhere.call(this, { ...options, host: '127.0.0.1' }, ...callbacks)
}
dns.setDefaultResultOrder('ipv4first')

const installed = createRequire(`${process.cwd()}/`).resolve('@atproto/dev-env')
const { TestNetwork } = await import(pathToFileURL(installed))

process.env.REDIS_HOST = '127.0.0.1' // Required, though never contacted.
const { pds, plc } = await TestNetwork.create({
  dbPostgresSchema: 'test',
  pds: { crawlers: [], bskyAppViewCdnUrlPattern: undefined },
  bsky: { publicUrl: 'http://localhost' },
})

const file = process.argv[2]
writeFileSync(`${file}.part`, JSON.stringify({ url: pds.url, directory_url: plc.url }))
renameSync(`${file}.part`, file)
