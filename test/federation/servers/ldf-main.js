// Usage: node ldf-main.js INSTALL_DIRECTORY CONFIG_FILE PORT. The server's own command listens on every interface.
import { createRequire } from 'node:module';
import { dirname, resolve } from 'node:path';

const [installDirectory, configFile, port] = process.argv.slice(2);
const require = createRequire(resolve(installDirectory, 'package.json'));
const manager = await require('componentsjs').ComponentsManager.build({
  mainModulePath: dirname(require.resolve('@ldf/server/package.json')),
  configLoader: (registry) => registry.register(configFile),
});
const worker = await manager.instantiate('urn:ldf-server:my');
worker.run({ host: '127.0.0.1', port: Number(port) });
