-- name: top
-- The CASE puts first what is under way, then unfinished parents, and last what has landed, the newest first.
SELECT id, title, fields, stage, holder, block, waits_on, blocked_on, open_children, landed_children, position
FROM cards WHERE id IN (
  SELECT id FROM cards WHERE (parent IS NULL OR orphan = 1) AND stage <> 'hidden'
  ORDER BY CASE WHEN stage NOT IN ('ready', 'waiting', 'done') THEN 0 WHEN open_children > 0 THEN 1
    WHEN stage <> 'done' THEN 2 ELSE 3 END, landed_at DESC, sort_key
  LIMIT :limit OFFSET :skip
) ORDER BY position;

-- name: top_counts
SELECT stage, count(*) AS cards FROM cards WHERE (parent IS NULL OR orphan = 1) AND stage <> 'hidden' GROUP BY stage;

-- name: children
SELECT id, title, fields, stage, holder, block, waits_on, blocked_on, open_children, landed_children, position
FROM cards WHERE id IN (
  SELECT id FROM cards WHERE parent = :parent AND stage <> 'hidden'
  ORDER BY CASE WHEN stage NOT IN ('ready', 'waiting', 'done') THEN 0 WHEN open_children > 0 THEN 1
    WHEN stage <> 'done' THEN 2 ELSE 3 END, landed_at DESC, sort_key
  LIMIT :limit OFFSET :skip
) ORDER BY position;

-- name: child_counts
SELECT stage, count(*) AS cards FROM cards WHERE parent = :parent AND stage <> 'hidden' GROUP BY stage;

-- name: busy_parents
SELECT DISTINCT parent FROM cards WHERE watched = 1 AND parent IS NOT NULL;

-- name: waiting
-- One row of long texts is read several times faster than thousands of rows. No id has a space.
SELECT string_agg(id, ' ') AS ids, string_agg(coalesce(parent, ''), ' ') AS parents,
  string_agg(coalesce(waits_on, '[]'), ',') AS waits_on,
  string_agg(CASE WHEN open_children > 0 THEN id END, ' ') AS with_children
FROM cards
WHERE (waits_on IS NOT NULL OR open_children > 0) AND lane <> 'done' AND stage <> 'hidden';
