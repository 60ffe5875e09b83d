-- name: unfinished
SELECT * FROM cards WHERE parent = :parent AND lane <> 'done' AND stage <> 'hidden';

-- name: first_children
SELECT * FROM cards WHERE parent = :parent AND (stage <> 'hidden' OR landed_at IS NOT NULL)
ORDER BY sort_key LIMIT :limit;

-- name: ancestors
-- UNION, unlike UNION ALL, ends at a cycle.
WITH RECURSIVE line (id) AS (
  SELECT id FROM cards WHERE id = :parent
  UNION SELECT (SELECT parent FROM cards WHERE cards.id = line.id) FROM line WHERE line.id IS NOT NULL
)
SELECT id, parent, title, description FROM cards WHERE id IN (SELECT id FROM line) AND stage <> 'hidden';

-- name: counts
-- The CASE is `family._standing`.
SELECT parent, count(*) AS children,
  CASE WHEN landed_at IS NOT NULL THEN 'landed' WHEN lane = 'dropped' OR (stage = 'hidden' AND missing = 1)
  THEN 'unknown' ELSE 'open' END AS standing
FROM cards WHERE parent = :parent GROUP BY parent, standing;

-- name: all_counts
SELECT parent, count(*) AS children,
  CASE WHEN landed_at IS NOT NULL THEN 'landed' WHEN lane = 'dropped' OR (stage = 'hidden' AND missing = 1)
  THEN 'unknown' ELSE 'open' END AS standing
FROM cards WHERE parent IS NOT NULL GROUP BY parent, standing;

-- name: edges
-- Each unfinished parent waits on its unfinished children.
SELECT child.parent AS card, child.id AS blocker FROM cards AS child JOIN cards ON cards.id = child.parent
WHERE child.parent IS NOT NULL AND child.lane <> 'done' AND child.stage <> 'hidden'
  AND cards.lane <> 'done' AND cards.stage <> 'hidden';
