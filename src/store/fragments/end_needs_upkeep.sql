-- If the job ends badly, upkeep has others to wake, children to cancel or undos to enqueue.
{awaited} OR {has_children} OR {has_stored_undos}
