# What do source selection, join order and each join algorithm gain on a federation? To measure Comunica too,
# install it as docs/federation.md shows, and set HIFUN_COMUNICA to its directory.
name: federation
description: Federated SPARQL on three Oxigraph stores on loopback, with synthetic data, with and without added delay.
seed: 1

studies:
  federation: { people: 500, delaysMs: [0, 20] }
