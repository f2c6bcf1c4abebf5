// Messages before a given time by year, kind and length.
MATCH (message:Message)
WHERE message.creationDate < $datetime
WITH count(*) AS totalCount
MATCH (message:Message)
WHERE message.creationDate < $datetime AND message.content IS NOT NULL
WITH totalCount, message.creationDate.year AS year, message:Comment AS isComment,
     CASE WHEN message.length < 40 THEN 0 WHEN message.length < 80 THEN 1 WHEN message.length < 160 THEN 2 ELSE 3 END
       AS lengthCategory,
     count(*) AS messageCount, avg(message.length) AS averageLength, sum(message.length) AS totalLength
RETURN year, isComment, lengthCategory, messageCount, averageLength, totalLength,
       toFloat(messageCount) / totalCount AS fractionOfMessages
ORDER BY year DESC, isComment, lengthCategory
