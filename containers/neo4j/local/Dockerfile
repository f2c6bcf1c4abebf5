# Neo4j Community and OpenGDS from their jars, behind the port, variables and paths of the official image.
FROM hifun-local/java
COPY lib /var/lib/neo4j/lib
COPY products /var/lib/neo4j/products
COPY docker-entrypoint.sh /startup/
RUN useradd --uid 7474 --user-group neo4j && chmod -R a+rX /var/lib/neo4j && chmod 755 /startup/* \
  && install -d -o neo4j -g neo4j /data /logs /var/lib/neo4j/conf /var/lib/neo4j/run \
  && ln -s /data /logs /var/lib/neo4j/
# Neo4j loads every class of a plugin's jars, so only those with procedures that the engine calls are in this directory.
RUN cd /var/lib/neo4j/products && mkdir procedures && mv proc-catalog-* proc-path-finding-* proc-sysinfo-* procedures/
ENV NEO4J_HOME=/var/lib/neo4j
USER neo4j
WORKDIR /var/lib/neo4j
VOLUME /data /logs
EXPOSE 7474 7687
ENTRYPOINT ["/startup/docker-entrypoint.sh"]
CMD ["neo4j"]
