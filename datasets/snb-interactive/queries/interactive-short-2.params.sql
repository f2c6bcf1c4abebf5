-- Persons who wrote a message.
SELECT creatorId AS personId FROM message
