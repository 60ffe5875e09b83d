"""A card's work before it lands: taking a commit of what is uncommitted, keeping that, and finding it again."""
