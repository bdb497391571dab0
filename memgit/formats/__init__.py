"""Reading and splicing the files that hosts write. Nothing here touches the disk."""
