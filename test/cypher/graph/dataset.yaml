name: towns
tables:
  person: { path: person.csv, primaryKey: id }
  town: { path: town.csv, primaryKey: code }
  knows: { path: knows.csv }
  road: { path: road.csv }
propertyGraph:
  vertices:
    person: { label: Person, labelColumn: role, properties: [id, name, age] }
    town: { label: Town, properties: [name] }
  edges:
    - { type: KNOWS, table: knows, from: { column: source, table: person }, to: { column: target, table: person }, properties: [since] }
    - { type: ROAD, table: road, from: { column: source, table: town }, to: { column: target, table: town }, properties: [km] }
    - { type: LIVES_IN, table: person, to: { column: home, table: town }, properties: [] }
