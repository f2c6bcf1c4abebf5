// A country's persons with less than one message a month, by the fraction of their likes that come from such persons.
MATCH (:Country {name: $country})<-[:IS_PART_OF]-(:City)<-[:IS_LOCATED_IN]-(person:Person)
WHERE person.creationDate < $endDate
OPTIONAL MATCH (person)<-[:HAS_CREATOR]-(message:Message)
WHERE message.creationDate < $endDate
WITH person, count(message) AS messageCount, datetime($endDate) AS endDate
WHERE messageCount < 12 * (endDate.year - person.creationDate.year) + endDate.month - person.creationDate.month + 1
WITH collect(person) AS zombies
UNWIND zombies AS zombie
OPTIONAL MATCH (zombie)<-[:HAS_CREATOR]-(:Message)<-[:LIKES]-(liker:Person)
WHERE liker.creationDate < $endDate
WITH zombie, sum(CASE WHEN liker IN zombies THEN 1 ELSE 0 END) AS zombieLikeCount, count(liker) AS totalLikeCount
RETURN zombie.id AS zombieId, zombieLikeCount, totalLikeCount,
       CASE WHEN totalLikeCount = 0 THEN 0.0 ELSE toFloat(zombieLikeCount) / totalLikeCount END AS zombieScore
ORDER BY zombieScore DESC, zombieId LIMIT 100
