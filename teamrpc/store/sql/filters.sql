-- The two databases agree on letter case only for ASCII. So SQL matches the texts that are all ASCII, and returns
-- every other text for Python to match. Such a text has more bytes than characters.

-- name: held_by
SELECT id, stage, sort_key FROM cards WHERE holder = :holder;

-- name: done_by
SELECT id, stage, sort_key FROM cards WHERE stage IN ('unlanded', 'done') AND done_by = :name;

-- name: children_of
SELECT id, stage, sort_key FROM cards WHERE parent = :parent;

-- name: labelled
SELECT id, stage, sort_key, fields FROM cards
WHERE fields LIKE '%"labels"%' AND (lower(fields) LIKE :pattern ESCAPE '!' OR length(fields) <> octet_length(fields));

-- name: worded
-- The text is null in the rows that SQL has matched.
WITH texts (id, stage, sort_key, text) AS (
  SELECT id, stage, sort_key, id || ' ' || title FROM cards WHERE stage = :stage
  UNION ALL SELECT id, stage, sort_key, description FROM cards WHERE stage = :stage AND description IS NOT NULL
  UNION ALL SELECT cards.id, stage, sort_key, text FROM cards JOIN notes ON notes.card = cards.id
    WHERE stage = :stage AND note_count > 0
)
SELECT id, stage, sort_key, CASE WHEN length(text) <> octet_length(text) THEN text END AS text FROM texts
WHERE length(text) <> octet_length(text) OR lower(text) LIKE :pattern ESCAPE '!';

-- name: contracted
SELECT id, stage, sort_key, contract FROM cards WHERE stage = :stage AND contract IS NOT NULL;
