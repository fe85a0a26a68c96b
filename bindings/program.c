/* The Program type, and launching one without the GIL. */
#include "binding.h"

#include <pthread.h>
#include <unistd.h>

typedef struct {
    PyObject ob_base;
    tl_program *program;
} program_object;

static PyObject *program_type;

/* What the engine's callbacks need to get back into Python. */
typedef struct {
    PyThreadState *thread;
    bool raised; /* An exception waits in the thread's state. */
} callback_context;

static void wait_for_exit(void *Py_UNUSED(unused))
{
    for (;;)
        pause();
}

/* As it exits, Python before 3.14 ends a daemon thread that asks for the GIL. The helper threads
 * still use the launch on that thread's stack, so it must stay. */
static void take_gil(const callback_context *context)
{
    pthread_cleanup_push(wait_for_exit, NULL);
    PyEval_RestoreThread(context->thread);
    pthread_cleanup_pop(0);
}

static bool write_to_stdout(const char *text, size_t size)
{
    PyObject *stream = PySys_GetObject("stdout");
    if (!stream || stream == Py_None)
        return true;

    Py_INCREF(stream);
    PyObject *decoded = PyUnicode_DecodeUTF8(text, (Py_ssize_t)size, "replace");
    bool written = decoded && PyFile_WriteObject(decoded, stream, Py_PRINT_RAW) == 0;
    Py_XDECREF(decoded);
    Py_DECREF(stream);
    return written;
}

static void print(void *opaque, const char *text, size_t size)
{
    callback_context *context = opaque;

    if (context->raised)
        return;
    take_gil(context);
    context->raised = !write_to_stdout(text, size);
    context->thread = PyEval_SaveThread();
}

static bool interrupted(void *opaque)
{
    callback_context *context = opaque;

    if (!context->raised) {
        take_gil(context);
        context->raised = PyErr_CheckSignals() < 0;
        context->thread = PyEval_SaveThread();
    }
    return context->raised;
}

bool tlpy_is_program(PyObject *object) { return (PyObject *)Py_TYPE(object) == program_type; }

static bool run(tlpy_launch *launch, PyObject *program, int64_t block_dim)
{
    callback_context context = {0};
    tl_options *options = &launch->options;
    options->print = print;
    options->interrupted = interrupted;
    options->progress = tl_progress_on_terminal;
    options->context = &context;

    tlpy_recording recording;
    if (!tlpy_begin_recording(&recording, options))
        return false;

    const tl_program *loaded = ((program_object *)program)->program;
    context.thread = PyEval_SaveThread();
    tl_launch(loaded, block_dim, launch->arguments.values, (size_t)launch->arguments.count, options,
              launch->report);
    PyEval_RestoreThread(context.thread);
    options->context = NULL;
    if (options->recording &&
        !tlpy_finish_recording(&recording, tl_program_name(loaded), block_dim, launch->report))
        return false;
    if (context.raised)
        tlpy_locate_exception(launch->report);
    return !context.raised && tlpy_conclude_launch(launch->report, options->check);
}

bool tlpy_begin_launch(tlpy_launch *launch, PyObject *objects, PyObject *names)
{
    launch->report = tlpy_borrow_report();
    if (!launch->report)
        return false;
    if (tlpy_current_options(&launch->options, launch->report) &&
        tlpy_acquire_arguments(&launch->arguments, objects, names))
        return true;
    tlpy_return_report(launch->report);
    return false;
}

PyObject *tlpy_finish_launch(tlpy_launch *launch, PyObject *program, int64_t block_dim)
{
    bool succeeded = program && run(launch, program, block_dim);

    tlpy_release_arguments(&launch->arguments);
    tlpy_return_report(launch->report);
    return succeeded ? Py_NewRef(Py_None) : NULL;
}

static tl_program *load(PyObject *text)
{
    /* File names in the IR may hold bytes that are not UTF-8. */
    PyObject *bytes = PyUnicode_AsEncodedString(text, "utf-8", "surrogateescape");
    if (!bytes)
        return NULL;

    tl_program *program = NULL;
    tl_report *report = tlpy_borrow_report();
    if (report) {
        program = tl_program_load(PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes), report);
        if (!program)
            tlpy_raise(report, true);
        tlpy_return_report(report);
    }
    Py_DECREF(bytes);
    return program;
}

static PyObject *program_new(PyTypeObject *type, PyObject *args, PyObject *kwargs)
{
    static char *keywords[] = {"", NULL};
    PyObject *text;

    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "U:Program", keywords, &text))
        return NULL;

    program_object *self = (program_object *)PyType_GenericAlloc(type, 0);
    if (self) {
        self->program = load(text);
        if (!self->program)
            Py_CLEAR(self);
    }
    return (PyObject *)self;
}

static void program_dealloc(PyObject *self)
{
    tl_program *program = ((program_object *)self)->program;

    if (program)
        tl_program_free(program);
    tlpy_free_object(self);
}

static PyObject *parameter_names(const tl_program *program)
{
    Py_ssize_t count = (Py_ssize_t)tl_program_param_count(program);
    PyObject *names = PyTuple_New(count);

    for (Py_ssize_t i = 0; names && i < count; i++) {
        PyObject *name = PyUnicode_FromString(tl_program_param(program, (size_t)i)->name);
        if (!name || PyTuple_SetItem(names, i, name) < 0)
            Py_CLEAR(names);
    }
    return names;
}

static bool begin_from_method(tlpy_launch *launch, PyObject *self, PyObject *args,
                              long long *block_dim)
{
    PyObject *objects;

    if (!PyArg_ParseTuple(args, "LO!", block_dim, &PyTuple_Type, &objects))
        return false;

    PyObject *names = parameter_names(((program_object *)self)->program);
    bool begun = names && tlpy_begin_launch(launch, objects, names);
    Py_XDECREF(names);
    return begun;
}

static PyObject *program_launch(PyObject *self, PyObject *args)
{
    long long block_dim;
    tlpy_launch launch;

    if (!begin_from_method(&launch, self, args, &block_dim))
        return NULL;
    return tlpy_finish_launch(&launch, self, block_dim);
}

static PyObject *program_check(PyObject *self, PyObject *args)
{
    long long block_dim;
    tlpy_launch launch;

    if (!begin_from_method(&launch, self, args, &block_dim))
        return NULL;

    bool valid =
        tl_check_launch(((program_object *)self)->program, block_dim, launch.arguments.values,
                        (size_t)launch.arguments.count, launch.report);
    if (!valid)
        tlpy_raise(launch.report, false);
    tlpy_finish_launch(&launch, NULL, 0);
    return valid ? Py_NewRef(Py_None) : NULL;
}

static PyObject *program_cores(PyObject *self, PyObject *Py_UNUSED(none))
{
    tl_cores cores = tl_program_cores(((program_object *)self)->program);

    return Py_BuildValue("ii", cores.cube, cores.vector);
}

static PyObject *program_max_blocks(PyObject *self, PyObject *args)
{
    tl_cores limits;

    if (!PyArg_ParseTuple(args, "ii", &limits.cube, &limits.vector))
        return NULL;

    int64_t blocks = tl_program_max_blocks(((program_object *)self)->program, limits);
    return blocks == INT64_MAX ? Py_NewRef(Py_None) : PyLong_FromLongLong(blocks);
}

static PyObject *program_follows_tensor_lists(PyObject *self, PyObject *Py_UNUSED(none))
{
    return PyBool_FromLong(tl_program_follows_tensor_lists(((program_object *)self)->program));
}

bool tlpy_add_program_type(PyObject *module)
{
    static PyMethodDef methods[] = {
        {"launch", program_launch, METH_VARARGS, NULL},
        {"check", program_check, METH_VARARGS, NULL},
        {"cores", program_cores, METH_NOARGS, NULL},
        {"max_blocks", program_max_blocks, METH_VARARGS, NULL},
        {"follows_tensor_lists", program_follows_tensor_lists, METH_NOARGS, NULL},
        {0},
    };
    static PyType_Slot slots[] = {
        {Py_tp_new, (void *)program_new},
        {Py_tp_dealloc, (void *)program_dealloc},
        {Py_tp_methods, methods},
        {0},
    };
    static PyType_Spec spec = {.name = "tilelab._engine.Program",
                               .basicsize = sizeof(program_object),
                               .flags = Py_TPFLAGS_DEFAULT,
                               .slots = slots};

    program_type = PyType_FromSpec(&spec);
    return program_type && PyModule_AddObjectRef(module, "Program", program_type) == 0;
}
