-- name: cut_short
UPDATE pauses SET ends_at = :now WHERE member = :member AND ends_at > :now;

-- name: prune
DELETE FROM pauses WHERE ends_at < :before;
