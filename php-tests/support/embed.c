/* embed STARTS THREADS REQUESTS SCRIPT: a host like FrankenPHP.
 *
 * It starts and stops PHP STARTS times. Each time, it runs SCRIPT once on the main thread, or, if THREADS is not 0,
 * REQUESTS times on each of that many threads. */

#include <pthread.h>
#include <sapi/embed/php_embed.h>

static const char *script;
static int requests;

static void run_script(void)
{
    zend_file_handle file;
    zend_stream_init_filename(&file, script);
    php_execute_script(&file);
    zend_destroy_file_handle(&file);
}

static void *serve(void *unused)
{
#ifdef ZTS
    ts_resource(0);
    for (int request = 0; request < requests && php_request_startup() == SUCCESS; request++) {
        run_script();
        php_request_shutdown(NULL);
    }
    ts_free_thread();
#endif
    return unused;
}

int main(int argc, char **argv)
{
    int starts = atoi(argv[1]), count = atoi(argv[2]);
    pthread_t threads[count + 1];
    requests = atoi(argv[3]);
    script = argv[4];

    while (starts-- > 0) {
        if (php_embed_init(1, argv) != SUCCESS) {
            return 1;
        }
        if (count == 0) {
            run_script();
        }
        for (int i = 0; i < count; i++) {
            pthread_create(&threads[i], NULL, serve, NULL);
        }
        for (int i = 0; i < count; i++) {
            pthread_join(threads[i], NULL);
        }
        php_embed_shutdown();
    }
    return 0;
}
