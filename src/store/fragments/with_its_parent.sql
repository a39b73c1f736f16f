-- The error of a child that was cancelled for no reason of its own. The engine has it as `WITH_ITS_PARENT`.
'cancelled with its parent'
