/*
 * Shows that ThreadSanitizer, as we arrange it, tells a race from a lock. Two threads count under
 * one GLib lock; given any argument, each takes a lock of its own, which must be reported.
 */
#include <glib.h>

static GMutex locks[2];
static unsigned count;

static void *add_one(void *lock)
{
    g_mutex_lock(lock);
    count++;
    g_mutex_unlock(lock);
    return NULL;
}

int main(int argc, char **argv)
{
    GThread *other = g_thread_new("other", add_one, &locks[argc > 1]);
    add_one(&locks[0]);
    g_thread_join(other);
    return !count;
}
