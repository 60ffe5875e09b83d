-- name: events
-- The mail itself says more than the event of its sending.
SELECT * FROM (
  SELECT events.*, row_number() OVER (PARTITION BY actor ORDER BY id DESC) AS age FROM events
  WHERE id > :after AND kind NOT IN ('sent', 'asked', 'answered')
) AS recent WHERE age <= :each ORDER BY id;

-- name: mail
SELECT * FROM (
  SELECT id, sender, recipient, card, at, substr(text, 1, 1000) AS text,
    row_number() OVER (PARTITION BY sender ORDER BY id DESC) AS age
  FROM mail WHERE id > :after AND kind IN ('message', 'ask', 'answer')
) AS recent WHERE age <= :each ORDER BY id;
