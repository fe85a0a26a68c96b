/* Settings. Python keeps the overlay of `tilelab.options` in a context variable, as the bytes of
 * a tl_options that only this file reads and writes. */
#include "binding.h"

#include <string.h>

static bool unpack_overlay(PyObject *overlay, tl_options *options)
{
    char *bytes;
    Py_ssize_t size;

    *options = (tl_options){0};
    if (overlay == Py_None)
        return true;
    if (PyBytes_AsStringAndSize(overlay, &bytes, &size) < 0)
        return false;
    if (size != sizeof *options) {
        PyErr_SetString(PyExc_ValueError, "the overlay must come from overlay_setting()");
        return false;
    }
    memcpy(options, bytes, sizeof *options);
    return true;
}

PyObject *tlpy_current_overlay(void)
{
    static PyObject *current_overlay;

    if (!tlpy_import(&current_overlay, "tilelab.runtime.settings", "current_overlay"))
        return NULL;
    return PyObject_CallNoArgs(current_overlay);
}

bool tlpy_options_under(PyObject *overlay, tl_options *options, tl_report *report)
{
    if (!unpack_overlay(overlay, options))
        return false;
    /* Python changes the environment only with the GIL, so this scan is safe. */
    if (!tl_options_from_env(options, report)) {
        tlpy_raise(report, false);
        return false;
    }
    return true;
}

bool tlpy_current_options(tl_options *options, tl_report *report)
{
    PyObject *overlay = tlpy_current_overlay();
    bool valid = overlay && tlpy_options_under(overlay, options, report);

    Py_XDECREF(overlay);
    return valid;
}

PyObject *tlpy_api_name(tl_api api)
{
    static PyObject *names[2];
    bool older = api == TL_API_2026_08;

    if (!names[older])
        names[older] = PyUnicode_InternFromString(older ? "2026-08" : "2026-12");
    return names[older];
}

static PyObject *overlay_setting(PyObject *Py_UNUSED(module), PyObject *args)
{
    PyObject *outer;
    const char *name, *value;
    tl_options options;

    if (!PyArg_ParseTuple(args, "Osy", &outer, &name, &value) || !unpack_overlay(outer, &options))
        return NULL;

    tl_report *report = tlpy_borrow_report();
    if (!report)
        return NULL;

    PyObject *overlay = NULL;
    if (tl_options_set(&options, name, value, report))
        overlay = PyBytes_FromStringAndSize((const char *)&options, sizeof options);
    else
        tlpy_raise(report, false);
    tlpy_return_report(report);
    return overlay;
}

static PyObject *current_settings(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    static const char *const check_names[] = {[TL_CHECK_DEFAULT] = "warn",
                                              [TL_CHECK_WARN] = "warn",
                                              [TL_CHECK_ERROR] = "error",
                                              [TL_CHECK_OFF] = "off"};
    tl_options options;
    tl_report *report = tlpy_borrow_report();
    if (!report)
        return NULL;

    bool valid = tlpy_current_options(&options, report);
    tlpy_return_report(report);
    if (!valid)
        return NULL;
    return Py_BuildValue("sisOs", check_names[options.check], options.threads,
                         tl_isa_name(options.isa), tlpy_api_name(options.api),
                         tl_device_chip(options.device)->name);
}

static PyObject *choices_in(PyObject *Py_UNUSED(module), PyObject *overlay)
{
    tl_options options;
    PyObject *choices = unpack_overlay(overlay, &options) ? PyDict_New() : NULL;

    for (size_t i = 0; choices && tl_assumption_name(i); i++) {
        if (!tl_options_choice(&options, i))
            continue;
        PyObject *choice = PyUnicode_FromString(tl_options_choice(&options, i));
        if (!choice || PyDict_SetItemString(choices, tl_assumption_name(i), choice) < 0)
            Py_CLEAR(choices);
        Py_XDECREF(choice);
    }
    return choices;
}

static PyObject *chips(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none))
{
    PyObject *rows = PyList_New(0);

    for (tl_device device = TL_DEVICE_DEFAULT + 1; rows && tl_device_chip(device); device++) {
        const tl_chip *chip = tl_device_chip(device);
        PyObject *row = Py_BuildValue("siiL", chip->name, chip->cube_cores, chip->vector_cores,
                                      (long long)chip->l2_bytes);
        if (!row || PyList_Append(rows, row) < 0)
            Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}

PyMethodDef tlpy_settings_functions[] = {
    {"overlay_setting", overlay_setting, METH_VARARGS, NULL},
    {"current_settings", current_settings, METH_NOARGS, NULL},
    {"choices_in", choices_in, METH_O, NULL},
    {"chips", chips, METH_NOARGS, NULL},
    {0},
};
